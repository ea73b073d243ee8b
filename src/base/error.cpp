// The one file that compiles fmt's formatting code.
#define FMT_HEADER_ONLY
#include "src/base/error.hpp"

#include <fmt/format.h>

namespace healfft::core {

std::string formatted_from(fmt::string_view format, fmt::format_args args) { return fmt::vformat(format, args); }

}  // namespace healfft::core
