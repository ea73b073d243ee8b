/**
 * @file
 * The C++20 API: a thin layer over the C API, in headers alone. Include this header, and not those in `cpp/`.
 *
 * It adds objects that free themselves, checks of the types and sizes of host arrays, and exceptions in place of
 * statuses. It uses the structs and the constants of the C API, and the rules of c/calls.h apply to it too.
 *
 * The examples in these comments also use `<cassert>`, `<cmath>`, `<complex>` and `<vector>`.
 */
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

/** Returns whether plans can be made on a back end, as healfft_backend_available() does. */
inline bool backend_available(int32_t backend) { return healfft_backend_available(backend) != 0; }

/** Returns the version of the library that is loaded, as healfft_version() does. */
inline std::string_view version() { return healfft_version(); }

/**
 * A plan, which owns a #healfft_plan. It can be moved but not copied, and any number of threads may use it at once.
 *
 * Each operation is named after its C function, whose comment explains it. Most operations have two forms.
 *
 * The form that takes **arrays** is for host data. It adds #HEALFFT_HOST_ARRAYS to the call, and returns when the work
 * is done. It checks the element type and the size of each array. The sizes in these comments are those of one batch
 * item. An array with no gaps must have exactly the size of its batch, and one with a stride may be longer.
 *
 * The form that takes **a stream and pointers** is the C call as it is. It checks the types and sizes of the call's
 * factors alone.
 *
 * A *real* number is a `double` or a `float`, as the plan's precision says. A *complex* one is the matching
 * `std::complex`. Maps are real, except for #HEALFFT_FIELD_COMPLEX. Coefficients are complex, except for
 * #HEALFFT_ALM_REAL_PACKED.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(4, 8);  // nside, lmax
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * const healfft::Plan plan(desc);
 *
 * const std::vector<double> map(plan.forward_in_count(), 1.0);
 * std::vector<std::complex<double>> alm(plan.forward_out_count());
 * plan.forward(map, alm, {.iterations = 3});
 *
 * std::vector<double> cl(plan.spectra_count());
 * plan.alm2cl(alm, {}, cl);
 * assert(std::abs(cl[0] - 4 * std::acos(-1)) < 1e-3);
 * @endcode
 */
class Plan : public detail::FieldOperations {  // Each base class adds one family of operations: see cpp/.
 public:
  /** @name Constructors */
  /** @{ */

  /** Makes a plan, as healfft_plan_create() does. */
  explicit Plan(const healfft_plan_desc& desc) : FieldOperations(desc) {}

  /** Makes a plan on `grid`, which takes the place of `desc.grid` and may be a Grid. `desc.nside` must be 0. */
  Plan(const healfft_plan_desc& desc, const healfft_grid& grid) : Plan(on_grid(desc, grid)) {}

  /** @} */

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
