// Statuses, messages and facts about the library.
#include <array>
#include <cstdio>

#include "capi/barrier.hpp"
#include "capi/options.hpp"
#include "src/transform/backend_choice.hpp"

using namespace healfft::capi;

namespace {

thread_local std::array<char, 512> last_error{};

}  // namespace

healfft_status healfft::capi::record_failure(healfft_status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

HEALFFT_EXPORT const char* healfft_last_error(void) { return last_error.data(); }

HEALFFT_EXPORT const char* healfft_version(void) { return HEALFFT_VERSION_STRING; }

HEALFFT_EXPORT const char* healfft_status_string(healfft_status status) {
  switch (status) {
    case HEALFFT_SUCCESS:
      return "success";
    case HEALFFT_ERROR_INVALID_ARGUMENT:
      return "invalid argument";
    case HEALFFT_ERROR_UNSUPPORTED:
      return "unsupported";
    case HEALFFT_ERROR_OUT_OF_MEMORY:
      return "out of memory";
    case HEALFFT_ERROR_BACKEND_UNAVAILABLE:
      return "back end unavailable";
    case HEALFFT_ERROR_WORKSPACE_TOO_SMALL:
      return "workspace too small";
    case HEALFFT_ERROR_BACKEND_FAILURE:
      return "back end failure";
    case HEALFFT_ERROR_INTERNAL:
      return "internal error";
    case HEALFFT_ERROR_INTERRUPTED:
      return "interrupted";
    default:
      return "unknown status";
  }
}

HEALFFT_EXPORT int32_t healfft_backend_available(int32_t backend) {
  const healfft_status status = guarded([&] {
    using namespace healfft::core;
    const bool is_auto = checked_choice("backend", backend, HEALFFT_BACKEND_AUTO) == HEALFFT_BACKEND_AUTO;
    is_auto ? on_chosen_backend(backend, check_backend_available) : check_backend_available(backend);
  });
  return status == HEALFFT_SUCCESS ? 1 : 0;
}
