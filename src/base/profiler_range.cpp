#include "src/base/profiler_range.hpp"

#ifdef HEALFFT_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace healfft::core {

#ifdef HEALFFT_WITH_CUDA

namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("healfft");
  return handle;
}

}  // namespace

ProfilerRange::ProfilerRange(const char* name) noexcept {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &event);
}

ProfilerRange::~ProfilerRange() { nvtxDomainRangePop(domain()); }

#else

ProfilerRange::ProfilerRange(const char* /*name*/) noexcept {}
ProfilerRange::~ProfilerRange() = default;

#endif

}  // namespace healfft::core
