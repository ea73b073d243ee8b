#include "src/base/error.hpp"

namespace healfft::core {

std::string formatted_from(fmt::string_view format, fmt::format_args args) { return fmt::vformat(format, args); }

}  // namespace healfft::core
