// Exceptions in place of statuses.
#ifndef HEALFFT_CPP_ERRORS_HPP
#define HEALFFT_CPP_ERRORS_HPP

#include <healfft/healfft.h>

#include <stdexcept>
#include <string>
#include <string_view>

// The inline namespace keeps these names apart from the library's internal ones at link time.
namespace healfft::inline api {

class Error : public std::runtime_error {
 public:
  Error(healfft_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] healfft_status status() const noexcept { return status_; }

 private:
  healfft_status status_;
};

// Throws Error, with this thread's last message, unless a C call succeeded.
inline void check(healfft_status status) {
  if (status != HEALFFT_SUCCESS) throw Error(status, healfft_last_error());
}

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
