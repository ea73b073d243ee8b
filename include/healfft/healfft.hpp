// C++20 over the C API: a move-only plan, size-checked host arrays and exceptions. healfft.h states the contract.
#ifndef HEALFFT_HEALFFT_HPP
#define HEALFFT_HEALFFT_HPP

#include <healfft/healfft.h>

#include <healfft/cpp/coupling.hpp>
#include <healfft/cpp/fields.hpp>
#include <healfft/cpp/geometry.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace healfft::inline api {

inline bool backend_available(int32_t backend) { return healfft_backend_available(backend) != 0; }
inline std::string_view version() { return healfft_version(); }

// Its operations are those of its bases, each of which adds a family: see plan_base.hpp, transforms.hpp, spectra.hpp,
// pixels.hpp, lensing.hpp and fields.hpp in cpp/.
// Each operation has two forms. With arrays: host data, with types and sizes checked; it returns when done.
// With a stream and pointers: the C call as it is.
class Plan : public detail::FieldOperations {
 public:
  explicit Plan(const healfft_plan_desc& desc) : FieldOperations(desc) {}
  // On `grid`, which may be a Grid, in place of desc.grid. desc.nside is 0.
  Plan(const healfft_plan_desc& desc, const healfft_grid& grid) : Plan(on_grid(desc, grid)) {}

 private:
  static healfft_plan_desc on_grid(const healfft_plan_desc& given, const healfft_grid& grid) {
    // The copy would lose a newer struct's fields without a word.
    if (given.struct_size > sizeof given) {
      detail::refuse("desc.struct_size = " + std::to_string(given.struct_size) + " is larger than this header's");
    }
    healfft_plan_desc desc = detail::known_fields(given);
    desc.grid = &grid;
    return desc;
  }
};

}  // namespace healfft::inline api

#endif
