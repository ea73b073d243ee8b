// Exceptions in place of statuses.
#ifndef HEALFFT_CPP_ERRORS_HPP
#define HEALFFT_CPP_ERRORS_HPP

#include <healfft/healfft.h>

#include <stdexcept>
#include <string>
#include <string_view>

// The inline namespace keeps these names apart from the library's internal ones at link time.
namespace healfft::inline api {

/**
 * The exception that every failure throws. Its `what()` is the message of healfft_last_error(), or says which array has
 * the wrong type or size.
 *
 * @code
 * const healfft_plan_desc desc = healfft_sht_desc(0, 4);
 * healfft_status status = HEALFFT_SUCCESS;
 * try {
 *   healfft::alm_index(desc, 5, 0);  // l is above lmax
 * } catch (const healfft::Error& error) {
 *   status = error.status();
 * }
 * assert(status == HEALFFT_ERROR_INVALID_ARGUMENT);
 * @endcode
 */
class Error : public std::runtime_error {
 public:
  /** Makes an error with this status and message. */
  Error(healfft_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  /** Returns the status of the failure: one of the `HEALFFT_ERROR_` constants. */
  [[nodiscard]] healfft_status status() const noexcept { return status_; }

 private:
  healfft_status status_;
};

/** Throws an Error with this thread's last message, unless `status` is a success. Wrap a C call in it. */
inline void check(healfft_status status) {
  if (status != HEALFFT_SUCCESS) throw Error(status, healfft_last_error());
}

/** Describes a status in a few words, as healfft_status_string() does. */
inline std::string_view status_string(healfft_status status) { return healfft_status_string(status); }

namespace detail {

[[noreturn]] inline void refuse(const std::string& message) { throw Error(HEALFFT_ERROR_INVALID_ARGUMENT, message); }

// Calls a C function whose last argument is its result.
template <class Result, class Function, class... Args>
Result result_of(Function function, Args... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}

}  // namespace detail

}  // namespace healfft::inline api

#endif
