#include "profiler/recorder.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <string_view>
#include <utility>

namespace healfft_test {
namespace {

std::string recorded;

nvtxDomainHandle_t our_domain() { return reinterpret_cast<nvtxDomainHandle_t>(&recorded); }

nvtxDomainHandle_t create_domain(const char* name) {
  return std::string_view(name) == "healfft" ? our_domain() : nullptr;
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  if (domain == our_domain()) recorded.append(event->message.ascii).append("(");
  return 0;
}

int pop(nvtxDomainHandle_t domain) {
  if (domain == our_domain()) recorded += ")";
  return 0;
}

}  // namespace

std::string take_recorded_ranges() { return std::exchange(recorded, ""); }

// NOLINTNEXTLINE(readability-identifier-naming): NVTX's name
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(create_domain);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

}  // namespace healfft_test
