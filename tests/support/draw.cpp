#include "support/draw.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/sample_grids.h"

namespace healfft_test {
namespace {

int32_t draw_up_to(Random& random, int32_t last) { return static_cast<int32_t>(random.between(0, last)); }

void draw_ring_fft(Random& random, Spec& spec) {
  spec.mmax = random.between(1, 9 * spec.nside);
  spec.field = draw_up_to(random, HEALFFT_FIELD_COMPLEX);
  spec.norm = draw_up_to(random, HEALFFT_NORM_ORTHO);
  spec.phase = draw_up_to(random, HEALFFT_PHASE_FIRST_PIXEL);
}

// lmax leaves several coefficients above the spin: a relative error means little for one value.
void draw_harmonics(Random& random, Spec& spec) {
  spec.field = draw_up_to(random, HEALFFT_FIELD_GRADIENT);
  spec.spin = spec.field == HEALFFT_FIELD_TQU ? 2 : random.pick({0, 0, 1, 2, 3, 8, 9});
  if (spec.field == HEALFFT_FIELD_GRADIENT && spec.spin == 0) spec.spin = 1;
  spec.lmax = spec.spin + 4 + random.between(0, 3 * spec.nside);
  if (random.one_in(2)) spec.mmax = random.between(0, spec.lmax);
  spec.weights = draw_up_to(random, HEALFFT_WEIGHTS_RING);
  if (spec.is_complex()) {
    spec.spin *= random.pick({1, -1});
    spec.layout = random.pick({HEALFFT_ALM_DEFAULT, HEALFFT_ALM_DENSE});
  } else {
    spec.layout = draw_up_to(random, HEALFFT_ALM_REAL_PACKED);
  }
}

// Few distinct ones, for the same reason as nside.
int64_t draw_length(Random& random) { return random.pick({1, 2, 3, 6, 7, 16, 20, 33}); }

// From too few rings for any quadrature to more than enough for all.
Grid draw_named_grid(Random& random, int64_t lmax) {
  const int32_t kind = kNamedKinds.at(random.between(0, std::ssize(kNamedKinds) - 1));
  Grid grid = named_grid(kind, random.between(lmax / 2 + 4, 2 * lmax + 8), draw_length(random));
  if (random.one_in(4)) return with_random_weights(grid, random.between(0, 1000));
  grid.quadrature = draw_up_to(random, HEALFFT_QUADRATURE_INTERPOLATED);
  const bool can_interpolate =
      std::ranges::count(kInterpolatingKinds, kind) > 0 && grid.ring_count >= fewest_rings(kind, lmax) && lmax > 0;
  if (grid.quadrature == HEALFFT_QUADRATURE_INTERPOLATED && !can_interpolate) grid.quadrature = HEALFFT_QUADRATURE_AUTO;
  return grid;
}

// Some rings are always far from the poles, where most harmonics would leave nothing to compare.
Grid draw_listed_grid(Random& random) {
  Values thetas = random_values(random.between(3, 12), random.between(0, 1000), 0.5, 2.5);
  for (const double theta : awkward_thetas()) {
    if (random.one_in(3)) thetas.insert(thetas.begin() + random.between(0, std::ssize(thetas)), theta);
  }
  std::vector<int64_t> lengths(random.between(1, 4));
  for (int64_t& length : lengths) length = draw_length(random);
  const Grid grid = listed_grid(thetas, lengths);
  return random.one_in(2) ? with_mirror_images(grid) : grid;
}

int32_t draw_ordering(Random& random, int64_t nside) {
  if (random.one_in(3)) return kXyOrderings.at(random.between(0, kXyOrderings.size() - 1));
  return std::has_single_bit(static_cast<uint64_t>(nside)) ? draw_up_to(random, HEALFFT_ORDER_NESTED)
                                                           : HEALFFT_ORDER_RING;
}

void draw_grid(Random& random, Spec& spec) {
  Grid grid = random.one_in(2) ? draw_named_grid(random, spec.lmax) : draw_listed_grid(random);
  grid.phi0 = random.pick({0.0, random.uniform(-7, 7)});
  if (random.one_in(3)) grid = with_any_phi0s(grid, random.between(0, 1000));
  if (random.one_in(2)) {
    const int64_t widest_hole = random.pick({0, 3});
    grid = with_shuffled_offsets(grid, widest_hole, random.between(0, 1000));
  }
  if (grid.kind == HEALFFT_GRID_OCTAHEDRAL && spec.strategy == HEALFFT_RINGS_PER_LENGTH)
    spec.strategy = HEALFFT_RINGS_AUTO;
  spec.ordering = HEALFFT_ORDER_RING;
  spec.weights = HEALFFT_WEIGHTS_UNIFORM;
  spec.grid = kept(grid);
}

Values draw_factors(Random& random, int64_t count, int64_t components, uint32_t flag, Call& call) {
  if (random.one_in(2)) return {};
  if (random.one_in(2)) {
    call.flags |= flag;
    count *= components;
  }
  return random_values(count, random.between(0, 1000), 0.5, 1.5);
}

// A run or a scattering, and never empty.
std::vector<int64_t> draw_list(Random& random, int64_t lowest, int64_t highest) {
  const int64_t first = random.between(lowest, highest);
  if (random.one_in(2)) return number_range(first, random.between(first, highest));
  std::vector<int64_t> list = number_range(lowest, highest);
  std::erase_if(list, [&](int64_t number) { return number != first && !random.one_in(3); });
  return list;
}

void draw_arithmetic(Random& random, Spec& spec) {
  if (spec.precision == HEALFFT_F32) spec.arithmetic = draw_up_to(random, HEALFFT_ARITHMETIC_SINGLE);
}

}  // namespace

void draw_subsets(Random& random, Spec& spec) {
  const bool takes_rings = spec.ordering == HEALFFT_ORDER_RING && spec.grid == nullptr && !spec.is_at_points();
  if (takes_rings && !random.one_in(4)) spec.rings = draw_list(random, 1, 4 * spec.nside - 1);
  const int32_t layout = spec.resolved_layout();
  if ((layout == HEALFFT_ALM_M_MAJOR || layout == HEALFFT_ALM_REAL_PACKED) && !random.one_in(4)) {
    spec.orders = draw_list(random, 0, spec.max_order());
  }
}

Spec draw_spec(Random& random) {
  Spec spec;
  spec.transform = random.one_in(2) ? HEALFFT_TRANSFORM_SHT : draw_up_to(random, HEALFFT_TRANSFORM_LEGENDRE);
  // Few distinct sizes, since cuFFT is slow to plan each new length.
  spec.nside = random.pick({1, 2, 3, 4, 4, 12, 16});
  spec.precision = draw_up_to(random, HEALFFT_F32);
  spec.strategy = draw_up_to(random, HEALFFT_RINGS_BATCHED);
  if (spec.nside > 4 && spec.strategy == HEALFFT_RINGS_PER_LENGTH) spec.strategy = HEALFFT_RINGS_AUTO;
  spec.threads = draw_up_to(random, 3);
  spec.batch_hint = random.pick({1, 1, 2, 7});
  if (spec.transform != HEALFFT_TRANSFORM_LEGENDRE) spec.ordering = draw_ordering(random, spec.nside);
  (spec.transform == HEALFFT_TRANSFORM_RING_FFT ? draw_ring_fft : draw_harmonics)(random, spec);
  if (random.one_in(3)) draw_grid(random, spec);
  draw_arithmetic(random, spec);
  return unchecked(spec);  // Many have too few rings for their lmax.
}

Spec draw_coefficients(Random& random) {
  Spec spec;
  spec.precision = draw_up_to(random, HEALFFT_F32);
  spec.threads = draw_up_to(random, 3);
  spec.batch_hint = random.pick({1, 1, 2, 7});
  draw_harmonics(random, spec);
  spec.weights = HEALFFT_WEIGHTS_UNIFORM;
  return spec;
}

Spec draw_points_spec(Random& random) {
  Spec spec = draw_coefficients(random);
  spec.tolerance = random.one_in(4) ? 0 : std::pow(10, -random.uniform(2, spec.precision == HEALFFT_F32 ? 6 : 12.6));
  PointList points = mixed_points(random.between(30, 150));
  if (random.one_in(2)) points.rotations.clear();
  spec = at_points(spec, random.one_in(3) ? as_floats(points) : points);
  if (random.one_in(3)) draw_subsets(random, spec);
  draw_arithmetic(random, spec);
  return spec;
}

Call draw_linear_call(Random& random, const Spec& spec) {
  Call call;
  call.batch = random.pick({1, 1, 2, 3, 5, 9});
  call.in_gap = random.pick({0, 0, 1, 6});
  call.out_gap = random.pick({0, 0, 1, 6});
  call.workspace = random.pick({Workspace::kNanFilled, Workspace::kNone});
  call.placement.misaligned = random.one_in(3);
  if (spec.is_rotation()) {
    call.angles = {random.uniform(-7, 7), random.uniform(-7, 7), random.uniform(-7, 7)};
    return call;
  }
  if (spec.transform == HEALFFT_TRANSFORM_SHT) call.iterations = random.pick({0, 0, 1, 2});
  if (spec.transform != HEALFFT_TRANSFORM_LEGENDRE) {
    call.pixel_factors =
        draw_factors(random, spec.pixel_count(), map_shape(spec).components, HEALFFT_PIXEL_FACTORS_PER_COMPONENT, call);
  }
  if (spec.transform != HEALFFT_TRANSFORM_RING_FFT) {
    call.l_factors =
        draw_factors(random, spec.lmax + 1, coefficient_shape(spec).components, HEALFFT_L_FACTORS_PER_COMPONENT, call);
  }
  return call;
}

Call draw_call(Random& random, const Spec& spec) {
  Call call = draw_linear_call(random, spec);
  if (random.one_in(3)) call.flags |= HEALFFT_ACCUMULATE;
  if (spec.is_rotation()) return call;
  if (spec.transform != HEALFFT_TRANSFORM_LEGENDRE && random.one_in(3)) call.flags |= HEALFFT_ZERO_UNSEEN;
  return call;
}

}  // namespace healfft_test
