// Failures travel as exceptions as far as the C ABI, which turns them into a status and a message.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

#include "healfft/healfft.h"

namespace healfft::core {

class Error : public std::runtime_error {
 public:
  Error(healfft_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  healfft_status status() const { return status_; }

 private:
  healfft_status status_;
};

// Out of line, since fmt's formatting code would otherwise double the time that each file takes to compile.
std::string formatted_from(fmt::string_view format, fmt::format_args args);

template <class... Args>
std::string formatted(fmt::format_string<const Args&...> format, const Args&... args) {
  return formatted_from(format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void fail(healfft_status status, fmt::format_string<const Args&...> format, const Args&... args) {
  throw Error(status, formatted<Args...>(format, args...));
}

// Refuses an argument unless `valid`.
template <class... Args>
void require(bool valid, fmt::format_string<const Args&...> format, const Args&... args) {
  if (!valid) fail<Args...>(HEALFFT_ERROR_INVALID_ARGUMENT, format, args...);
}

}  // namespace healfft::core
