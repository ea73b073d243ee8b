// Calls a function of the C API as a program's text says, such as "rotate_alm 0.1 0.2 0.3 in out". The words after the
// name are the arguments between the plan and the call: numbers, and those of healfft/_autodiff/operators.py.
#pragma once

#include <healfft/healfft.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <map>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace healfft::python {

struct UnknownFormat : std::invalid_argument {
  UnknownFormat() : std::invalid_argument("this program was compiled with another version of healfft") {}
};

// What the words stand for.
struct CallArguments {
  healfft_stream stream = nullptr;
  const healfft_plan* plan = nullptr;
  healfft_call call = healfft_default_call();
  void* in = nullptr;
  void* out = nullptr;
  void* constant = nullptr;
  void* first_bad = nullptr;
  int64_t count = 0;
  size_t bytes = 0;  // the result of a function that sizes a workspace
};

class CallReader {
 public:
  CallReader(std::string_view text, CallArguments& arguments) : text_(text), arguments_(arguments) {}

  // Throws UnknownFormat before it calls anything, if the words do not fit the function.
  healfft_status run() {
    static const auto* functions = new std::map<std::string_view, healfft_status (*)(CallReader&)>{
#include "xla_functions.inc"
    };  // Programs may still run as the process exits.
    const auto found = functions->find(next_word(text_, ' '));
    if (found == functions->end()) throw UnknownFormat();
    return found->second(*this);
  }

 private:
  static std::string_view next_word(std::string_view& text, char separator) {
    const std::string_view word = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return word;
  }

  static double number(std::string_view word) {
    double value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end()) throw UnknownFormat();
    return value;
  }

  // Numbers between commas are an array in host memory. A name may end with an offset in bytes, as in "out+16".
  void* array(std::string_view word) {
    if (word.starts_with("out+") || word.starts_with("constant+")) {
      auto* start = static_cast<std::byte*>(next_word(word, '+') == "out" ? arguments_.out : arguments_.constant);
      return start + static_cast<int64_t>(number(word));
    }
    if (word == "in") return arguments_.in;
    if (word == "out") return arguments_.out;
    if (word == "constant") return arguments_.constant;
    if (word == "first_bad") return arguments_.first_bad;
    if (word == "null") return nullptr;
    std::vector<double>& values = host_arrays_.emplace_back();
    do {
      values.push_back(number(next_word(word, ',')));
    } while (!word.empty());
    return values.data();
  }

  template <class Parameter>
  Parameter next() {
    if constexpr (std::is_same_v<Parameter, healfft_stream>) {
      return arguments_.stream;
    } else if constexpr (std::is_same_v<Parameter, const healfft_plan*>) {
      return arguments_.plan;
    } else if constexpr (std::is_same_v<Parameter, const healfft_call*>) {
      return &arguments_.call;
    } else if constexpr (std::is_same_v<Parameter, size_t*>) {
      return &arguments_.bytes;
    } else if constexpr (std::is_pointer_v<Parameter>) {
      return static_cast<Parameter>(array(next_word(text_, ' ')));
    } else {
      const std::string_view word = next_word(text_, ' ');
      return word == "count" ? static_cast<Parameter>(arguments_.count) : static_cast<Parameter>(number(word));
    }
  }

  template <class... Parameters>
  healfft_status call_with_words(healfft_status (*function)(Parameters...)) {
    const std::tuple<Parameters...> arguments{next<Parameters>()...};  // Braces evaluate in order.
    if (!text_.empty()) throw UnknownFormat();
    return std::apply(function, arguments);
  }

  template <auto function>
  static healfft_status call(CallReader& reader) {
    return reader.call_with_words(function);
  }

  std::string_view text_;
  CallArguments& arguments_;
  std::vector<std::vector<double>> host_arrays_;
};

}  // namespace healfft::python
