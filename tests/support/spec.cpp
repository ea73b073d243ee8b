#include "support/spec.h"

#include <algorithm>
#include <cstdlib>

namespace healfft_test {
namespace {

int64_t map_components(const Spec& spec) {
  if (spec.field == HEALFFT_FIELD_TQU) return 3;
  return spec.is_complex() || spec.spin == 0 ? 1 : 2;
}

Shape mode_shape(const Spec& spec) { return {map_components(spec), spec.ring_count() * spec.modes_per_ring(), 2}; }

int64_t place_in(const NumberList& list, int64_t number) { return std::ranges::find(list, number) - list.begin(); }

int64_t subset_alm_index(const Spec& spec, int64_t l, int64_t m) {
  const auto width = [&](int64_t order) { return spec.layout == HEALFFT_ALM_REAL_PACKED && order > 0 ? 2 : 1; };
  int64_t index = width(m) * (l - m);
  for (const int64_t order : spec.orders) index += order < m ? width(order) * (spec.lmax + 1 - order) : 0;
  return index;
}

int64_t pixels_of(const Grid& grid) {
  if (grid.pixel_count != 0) return grid.pixel_count;
  int64_t end = 0;
  for (int64_t ring = 0; ring < grid.ring_count; ++ring) {
    end = std::max(end, (grid.offsets.empty() ? end : grid.offsets[ring]) + grid.length_of(ring));
  }
  return end;
}

}  // namespace

int64_t Spec::ring_count() const {
  if (is_at_points() || is_rotation()) return points == nullptr ? 0 : points->size();
  if (grid != nullptr) return grid->ring_count;
  return rings.empty() ? 4 * nside - 1 : std::ssize(rings);
}

int64_t Spec::pixel_count() const {
  if (is_at_points() || is_rotation()) return ring_count();
  if (grid != nullptr) return pixels_of(grid->fields);
  int64_t count = rings.empty() ? 12 * nside * nside : 0;
  for (const int64_t ring : rings) count += 4 * std::min({ring, nside, 4 * nside - ring});
  return count;
}

int64_t Spec::modes_per_ring() const {
  return orders.empty() ? (is_complex() ? 2 : 1) * (max_order() + 1) : std::ssize(orders);
}

int32_t Spec::resolved_layout() const {
  if (layout != HEALFFT_ALM_DEFAULT) return layout;
  return is_complex() ? HEALFFT_ALM_DENSE : HEALFFT_ALM_M_MAJOR;
}

std::ostream& operator<<(std::ostream& out, const Spec& spec) {
  out << "{.transform = " << spec.transform << ", .nside = " << spec.nside << ", .lmax = " << spec.lmax
      << ", .mmax = " << spec.mmax << ", .precision = " << spec.precision << ", .field = " << spec.field
      << ", .spin = " << spec.spin << ", .ordering = " << spec.ordering << ", .layout = " << spec.layout
      << ", .weights = " << spec.weights << ", .norm = " << spec.norm << ", .phase = " << spec.phase
      << ", .strategy = " << spec.strategy << ", .threads = " << spec.threads << ", .batch_hint = " << spec.batch_hint
      << ", .rings = " << spec.rings << ", .orders = " << spec.orders;
  if (spec.grid != nullptr) out << ", .grid = kept(" << spec.grid->fields << ")";
  if (spec.tolerance != 0) out << ", .tolerance = " << spec.tolerance;
  if (spec.is_single()) out << ", .arithmetic = " << spec.arithmetic;
  if (spec.unchecked_analysis != 0) out << ", .unchecked_analysis = " << spec.unchecked_analysis;
  if (spec.radius != 0) out << ", .radius = " << spec.radius;
  if (spec.points != nullptr) out << ", " << spec.points->size() << " points";
  return out << "}";
}

healfft_plan_desc to_desc(const Spec& spec, int32_t backend) {
  const bool is_healpix = spec.grid == nullptr && !spec.is_at_points() && !spec.is_rotation();
  healfft_plan_desc desc = healfft_sht_desc(is_healpix ? spec.nside : 0, spec.lmax);
  desc.transform = spec.transform;
  desc.mmax = spec.mmax;
  desc.backend = backend;
  desc.precision = spec.precision;
  desc.field = spec.field;
  desc.spin = spec.spin;
  desc.ordering = spec.ordering;
  desc.alm_layout = spec.layout;
  desc.weights = spec.weights;
  desc.ring_norm = spec.norm;
  desc.ring_phase = spec.phase;
  desc.ring_strategy = spec.strategy;
  desc.threads = spec.threads;
  desc.batch_hint = spec.batch_hint;
  desc.rings = spec.rings.data();
  desc.ring_count = std::ssize(spec.rings);
  desc.orders = spec.orders.data();
  desc.order_count = std::ssize(spec.orders);
  desc.grid = spec.grid;
  desc.tolerance = spec.tolerance;
  desc.arithmetic = spec.arithmetic;
  desc.unchecked_analysis = spec.unchecked_analysis;
  desc.radius = spec.radius;
  return desc;
}

Spec to_spec(const healfft_plan_desc& desc) {
  Spec spec = {desc.transform, desc.nside,      desc.lmax,          desc.mmax,       desc.precision,
               desc.field,     desc.spin,       desc.ordering,      desc.alm_layout, desc.weights,
               desc.ring_norm, desc.ring_phase, desc.ring_strategy, desc.threads,    desc.batch_hint};
  spec.rings = std::vector(desc.rings, desc.rings + desc.ring_count);
  spec.orders = std::vector(desc.orders, desc.orders + desc.order_count);
  spec.grid = static_cast<const KeptGrid*>(desc.grid);
  spec.tolerance = desc.tolerance;
  spec.arithmetic = desc.arithmetic;
  spec.unchecked_analysis = desc.unchecked_analysis;
  spec.radius = desc.radius;
  return spec;
}

Spec with_precision(Spec spec, int32_t precision) {
  spec.precision = precision;
  if (precision == HEALFFT_F64) spec.arithmetic = HEALFFT_ARITHMETIC_DOUBLE;
  return spec;
}

Spec in_single_arithmetic(Spec spec) {
  spec.arithmetic = HEALFFT_ARITHMETIC_SINGLE;
  return with_precision(spec, HEALFFT_F32);
}

Spec unchecked(Spec spec) {
  spec.unchecked_analysis = 1;
  return spec;
}

Spec on_grid(Spec spec, const Grid& grid) {
  spec.grid = kept(grid);
  return spec;
}

Spec at_points(Spec spec, const PointList& points) {
  spec.transform = HEALFFT_TRANSFORM_POINTS;
  spec.points = kept(points);
  return spec;
}

Spec as_rotation(Spec spec) {
  spec.transform = HEALFFT_TRANSFORM_ROTATION;
  return spec;
}

std::ostream& operator<<(std::ostream& out, Op op) {
  constexpr std::array kNames = {"forward", "inverse",           "forward_adjoint", "inverse_adjoint",
                                 "solve",   "reorder to NESTED", "reorder to RING", "rotate_alm"};
  return out << kNames.at(static_cast<size_t>(op));
}

bool reads_maps(Op op) { return op != Op::kInverse && op != Op::kForwardAdjoint && op != Op::kRotate; }

std::vector<Op> operators_of(const Spec& spec) {
  if (spec.is_rotation()) return {Op::kRotate};
  if (spec.is_at_points()) return {Op::kInverse, Op::kInverseAdjoint};
  return {kOperators.begin(), kOperators.end()};
}

Shape map_shape(const Spec& spec) {
  if (spec.transform == HEALFFT_TRANSFORM_LEGENDRE) return mode_shape(spec);
  return {map_components(spec), spec.pixel_count(), spec.is_complex() ? 2 : 1};
}

Shape coefficient_shape(const Spec& spec) {
  if (spec.transform == HEALFFT_TRANSFORM_RING_FFT) return mode_shape(spec);
  const bool is_gradient = spec.field == HEALFFT_FIELD_GRADIENT || spec.field == HEALFFT_FIELD_SCALAR_GRADIENT;
  const int64_t components = is_gradient ? 1 : map_components(spec);
  const int64_t last_order = spec.orders.empty() ? spec.max_order() : spec.orders.back();
  const int64_t last = alm_index(spec, spec.lmax, last_order);
  if (spec.layout == HEALFFT_ALM_REAL_PACKED) return {components, last + (last_order > 0 ? 2 : 1), 1};
  return {components, last + 1, 2};
}

Shape input_shape(const Spec& spec, Op op) { return reads_maps(op) ? map_shape(spec) : coefficient_shape(spec); }

Shape output_shape(const Spec& spec, Op op) {
  const bool writes_maps = op == Op::kInverse || op == Op::kForwardAdjoint || op == Op::kToNested || op == Op::kToRing;
  return writes_maps ? map_shape(spec) : coefficient_shape(spec);
}

int64_t alm_index(const Spec& spec, int64_t l, int64_t m) {
  if (!spec.orders.empty()) return subset_alm_index(spec, l, m);
  const int64_t mmax = spec.max_order();
  const int64_t m_major = m * (2 * spec.lmax + 1 - m) / 2 + l;
  switch (spec.resolved_layout()) {
    case HEALFFT_ALM_L_MAJOR: {
      const int64_t growing_rows = std::min(l, mmax + 1);
      return growing_rows * (growing_rows + 1) / 2 + (l - growing_rows) * (mmax + 1) + m;
    }
    case HEALFFT_ALM_DENSE:
      return spec.is_complex() ? l * (2 * mmax + 1) + mmax + m : l * (mmax + 1) + m;
    case HEALFFT_ALM_REAL_PACKED:
      return m == 0 ? l : 2 * m_major - (spec.lmax + 1);
    default:
      return m_major;
  }
}

int64_t alm_scalar(const Spec& spec, int64_t component, int64_t l, int64_t m) {
  const int64_t start = component == 0 ? 0 : component * coefficient_shape(spec).component_scalars();
  return start + alm_index(spec, l, m) * (spec.layout == HEALFFT_ALM_REAL_PACKED ? 1 : 2);
}

int64_t mode_scalar(const Spec& spec, int64_t component, int64_t ring, int64_t m) {
  const int64_t row = spec.rings.empty() ? ring - 1 : place_in(spec.rings, ring);
  const int64_t column =
      spec.orders.empty() ? (spec.is_complex() ? spec.max_order() + 1 : 0) + m : place_in(spec.orders, m);
  return 2 * ((component * spec.ring_count() + row) * spec.modes_per_ring() + column);
}

int64_t first_degree(const Spec& spec, int64_t component, int64_t m) {
  const bool is_temperature = spec.field == HEALFFT_FIELD_TQU && component == 0;
  return std::max<int64_t>(std::abs(m), is_temperature ? 0 : std::abs(spec.spin));
}

std::vector<int64_t> degrees_of_scalars(const Spec& spec) {
  const Shape shape = coefficient_shape(spec);
  std::vector<int64_t> degrees(shape.scalars(), -1);
  for (int64_t component = 0; component < shape.components; ++component) {
    for (const int64_t m : spec.own_orders()) {
      for (int64_t l = first_degree(spec, component, m); l <= spec.lmax; ++l) {
        const int64_t real_part = alm_scalar(spec, component, l, m);
        degrees[real_part] = l;
        if (m != 0 || spec.is_complex()) degrees[real_part + 1] = l;
      }
    }
  }
  return degrees;
}

double ring_error_bound(const Spec& spec) { return (spec.is_single() ? 10 : 1) * error_bound(spec); }

double error_bound(const Spec& spec) {
  if (spec.is_single()) {
    return std::max((spec.spin == 0 ? 1 : 2) * std::max(4e-6, 1e-8 * static_cast<double>(spec.lmax)), spec.tolerance);
  }
  if (spec.precision == HEALFFT_F32) return std::max(1e-6, spec.tolerance);
  const double scalar_bound = std::max(1e-14, 1e-15 * static_cast<double>(spec.lmax));
  if (spec.is_rotation()) return std::max(1e-12, scalar_bound);
  const double own_bound = spec.spin == 0 ? scalar_bound : 2 * scalar_bound;
  return spec.is_at_points() ? std::max({2e-13, spec.tolerance, own_bound}) : own_bound;
}

}  // namespace healfft_test
