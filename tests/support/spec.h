// What a test asks of the library, and the array shapes that follow, worked out without its help.
#pragma once

#include <healfft/healfft.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

#include "support/grid.h"
#include "support/number_list.h"
#include "support/point_list.h"

namespace healfft_test {

// The real scalars of an array, packed, whatever the plan's precision. A complex number is two of them.
using Values = std::vector<double>;

// A healfft_plan_desc with defaults, so that a case names only what matters to it.
struct Spec {
  int32_t transform = HEALFFT_TRANSFORM_SHT;
  int64_t nside = 4;
  int64_t lmax = 0;
  int64_t mmax = -1;
  int32_t precision = HEALFFT_F64;
  int32_t field = HEALFFT_FIELD_REAL;
  int32_t spin = 0;
  int32_t ordering = HEALFFT_ORDER_RING;
  int32_t layout = HEALFFT_ALM_DEFAULT;
  int32_t weights = HEALFFT_WEIGHTS_UNIFORM;
  int32_t norm = HEALFFT_NORM_NONE;
  int32_t phase = HEALFFT_PHASE_MERIDIAN;
  int32_t strategy = HEALFFT_RINGS_AUTO;
  int32_t threads = 0;
  int64_t batch_hint = 1;
  NumberList rings = {};  // empty: all
  NumberList orders = {};
  const KeptGrid* grid = nullptr;  // if there is one, nside plays no part; its rings count from 1, like HEALPix's
  double tolerance = 0;
  int64_t arithmetic = HEALFFT_ARITHMETIC_DOUBLE;
  int64_t unchecked_analysis = 0;
  double radius = 0;
  const PointList* points = nullptr;  // of a POINTS plan, to which each is a ring of one pixel

  // Counts, shapes and indices are those of the subsets.
  bool has_subset() const { return !rings.empty() || !orders.empty(); }
  std::vector<int64_t> own_rings() const { return rings.or_range(1, ring_count()); }
  std::vector<int64_t> own_orders() const { return orders.or_range(is_complex() ? -max_order() : 0, max_order()); }
  int64_t pixel_count() const;
  int64_t ring_count() const;
  int64_t max_order() const { return mmax < 0 ? lmax : mmax; }
  bool is_at_points() const { return transform == HEALFFT_TRANSFORM_POINTS; }
  bool is_rotation() const { return transform == HEALFFT_TRANSFORM_ROTATION; }
  bool is_single() const { return arithmetic == HEALFFT_ARITHMETIC_SINGLE; }
  bool is_complex() const { return field == HEALFFT_FIELD_COMPLEX; }
  bool is_wind() const { return field == HEALFFT_FIELD_WIND || field == HEALFFT_FIELD_SCALAR_GRADIENT; }
  bool has_order_zero() const { return orders.empty() || orders.front() == 0; }
  int64_t modes_per_ring() const;
  int32_t resolved_layout() const;
  size_t scalar_bytes() const { return precision == HEALFFT_F32 ? sizeof(float) : sizeof(double); }
};

std::ostream& operator<<(std::ostream& out, const Spec& spec);
healfft_plan_desc to_desc(const Spec& spec, int32_t backend);
// A grid must be one that kept() returned.
Spec to_spec(const healfft_plan_desc& desc);
Spec with_precision(Spec spec, int32_t precision);
// And so in f32.
Spec in_single_arithmetic(Spec spec);
// For a test of what analysis computes where that is far from the coefficients.
Spec unchecked(Spec spec);
Spec on_grid(Spec spec, const Grid& grid);
Spec at_points(Spec spec, const PointList& points);
Spec as_rotation(Spec spec);

enum class Op { kForward, kInverse, kForwardAdjoint, kInverseAdjoint, kSolve, kToNested, kToRing, kRotate };
std::ostream& operator<<(std::ostream& out, Op op);
bool reads_maps(Op op);
// The linear maps that such a plan has.
std::vector<Op> operators_of(const Spec& spec);

inline constexpr std::array kOperators = {Op::kForward, Op::kInverse, Op::kForwardAdjoint, Op::kInverseAdjoint};
inline constexpr std::array<int32_t, 2> kPrecisions = {HEALFFT_F64, HEALFFT_F32};
inline constexpr std::array<int32_t, 3> kStrategies = {HEALFFT_RINGS_AUTO, HEALFFT_RINGS_PER_LENGTH,
                                                       HEALFFT_RINGS_BATCHED};
inline constexpr std::array<int32_t, 8> kXyOrderings = {HEALFFT_ORDER_XY,
                                                        HEALFFT_ORDER_XY_EAST,
                                                        HEALFFT_ORDER_XY_NORTH,
                                                        HEALFFT_ORDER_XY_WEST,
                                                        HEALFFT_ORDER_XY_CLOCKWISE,
                                                        HEALFFT_ORDER_XY_EAST_CLOCKWISE,
                                                        HEALFFT_ORDER_XY_NORTH_CLOCKWISE,
                                                        HEALFFT_ORDER_XY_WEST_CLOCKWISE};
inline constexpr std::array<int32_t, 4> kLayouts = {HEALFFT_ALM_M_MAJOR, HEALFFT_ALM_L_MAJOR, HEALFFT_ALM_DENSE,
                                                    HEALFFT_ALM_REAL_PACKED};

// One batch item.
struct Shape {
  int64_t components;
  int64_t component_elements;
  int64_t element_scalars;

  int64_t elements() const { return components * component_elements; }
  int64_t component_scalars() const { return component_elements * element_scalars; }
  int64_t scalars() const { return elements() * element_scalars; }
};

// What healfft_forward reads and writes. Ring modes are a LEGENDRE plan's maps and a RING_FFT plan's coefficients.
Shape map_shape(const Spec& spec);
Shape coefficient_shape(const Spec& spec);
Shape input_shape(const Spec& spec, Op op);
Shape output_shape(const Spec& spec, Op op);

int64_t alm_index(const Spec& spec, int64_t l, int64_t m);
// Where the real part is in Values.
int64_t alm_scalar(const Spec& spec, int64_t component, int64_t l, int64_t m);
int64_t mode_scalar(const Spec& spec, int64_t component, int64_t ring, int64_t m);
int64_t first_degree(const Spec& spec, int64_t component, int64_t m);
// For each scalar of the a_lm, its l; or -1 where it is ignored on input and zero on output.
std::vector<int64_t> degrees_of_scalars(const Spec& spec);

// The relative L2 error that one transform may have.
double error_bound(const Spec& spec);
// The same for a few rings by themselves.
double ring_error_bound(const Spec& spec);

}  // namespace healfft_test
