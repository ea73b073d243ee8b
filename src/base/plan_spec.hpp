// A plan's description after checking, with every default resolved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "healfft/healfft.h"
#include "kernels/portable/base/kernel_set.hpp"
#include "src/base/grid_spec.hpp"
#include "src/base/plan_kind.hpp"
#include "src/base/points_spec.hpp"

namespace healfft::core {

// Choices that the planner makes itself, unless a test forces one at a size where it would not.
struct Tuning {
  std::optional<bool> resample = {};
  std::optional<bool> share_orders = {};
  std::optional<int32_t> block_steps = {};  // 0: direct sums
  std::optional<bool> fuse_transpose = {};
  std::optional<bool> lowpass = {};
  std::optional<int32_t> leaf_rings = {};
  std::optional<size_t> slab_bytes = {};
  std::optional<int32_t> longest_on_chip = {};
  std::optional<int32_t> multiprocessors = {};
  bool tensor_cores = true;
  int32_t widest_simd = 8;
};

// The choices that a plan made, by which a test knows that what it forced is what runs.
struct Paths {
  bool lacks_mma = false;
  bool resamples = false;
  bool shares_orders = false;
  bool fuses_transpose = false;
  int32_t block_steps = 0;
  int32_t most_blocks = 0;  // of a series
  int32_t slabs = 0;
  int32_t lowpass_levels = 0;  // 0 if iterations take Legendre passes
  int32_t lowpass_slabs = 0;
  int32_t longest_on_chip = 0;
  int32_t chirp_groups = 0;
  bool interpolates = false;
  bool interpolates_on_chip = false;
  bool tensor_cores = false;
  int32_t simd_width = 0;
  int32_t projection_tiles = 0;  // of the longest series
  int32_t crew = 0;
};

struct PlanSpec {
  PlanKind kind = PlanKind::kSht;
  bool is_split = false;  // it is one side of an SHT that ranks share

  // Where it runs, and how.
  int32_t backend = HEALFFT_BACKEND_CUDA;
  int32_t device = -1;
  int32_t threads = 0;
  Precision precision = Precision::kDouble;
  bool asks_for_single = false;  // see arithmetic()
  int32_t ring_strategy = HEALFFT_RINGS_AUTO;
  int64_t batch_hint = 1;
  Tuning tuning;

  // The field and its coefficients.
  int32_t field = HEALFFT_FIELD_REAL;
  int32_t spin = 0;
  double radius = 1;
  int32_t lmax = 0;
  int32_t mmax = 0;
  int32_t alm_layout = HEALFFT_ALM_M_MAJOR;
  std::vector<int32_t> orders;  // ascending; empty means all

  // HEALPix, unless nside is 0.
  int32_t nside = 0;
  int32_t ordering = HEALFFT_ORDER_RING;
  std::vector<int32_t> rings;  // ascending; empty means all
  bool ring_weights = false;
  std::vector<double> given_weights;  // empty: ring weights are computed

  // Any other rings. A points plan chooses its own, and the rest of `points`, to meet the tolerance.
  std::optional<GridSpec> grid;
  std::optional<PointsSpec> points;
  double tolerance = 0;

  // Of a ring FFT.
  int32_t ring_norm = HEALFFT_NORM_NONE;
  int32_t ring_phase = HEALFFT_PHASE_MERIDIAN;

  // Of healfft_forward and its adjoint.
  bool unchecked_analysis = false;
  std::string analysis_fault;  // why they are refused, if they are

  KindFacts facts() const { return facts_of(kind); }
  bool has(ArrayKind array) const { return facts().forward_input == array || facts().forward_output == array; }
  // Whether it has ring modes that no caller sees, and so may store as it likes.
  bool owns_modes() const { return facts().has_operators && !has(ArrayKind::kRingModes); }
  bool has_ring_ffts() const { return facts().has_operators && facts().forward_input != ArrayKind::kRingModes; }
  bool is_by_ring() const { return ordering == HEALFFT_ORDER_RING; }
  bool is_xy() const { return ordering >= HEALFFT_ORDER_XY; }
  bool is_complex() const { return field == HEALFFT_FIELD_COMPLEX; }
  // A gradient is the wind that has that potential.
  bool is_wind() const { return field == HEALFFT_FIELD_WIND || field == HEALFFT_FIELD_SCALAR_GRADIENT; }
  // Whether two maps have one component of coefficients.
  bool is_gradient() const { return field == HEALFFT_FIELD_GRADIENT || field == HEALFFT_FIELD_SCALAR_GRADIENT; }
  // Of the Legendre and point stages. The CPU back end has only double.
  Precision arithmetic() const {
    return asks_for_single && backend == HEALFFT_BACKEND_CUDA ? Precision::kFloat : Precision::kDouble;
  }
  size_t real_bytes() const { return core::real_bytes(precision); }

  // Real fields in one item: a complex map counts as two.
  int32_t real_fields() const {
    if (field == HEALFFT_FIELD_TQU) return 3;
    return is_complex() || spin != 0 ? 2 : 1;
  }
  int32_t map_components() const { return is_complex() ? 1 : real_fields(); }
  int32_t alm_components() const { return is_gradient() ? 1 : map_components(); }

  KernelNeeds kernel_needs() const {
    return {precision, real_fields(), alm_components(), std::abs(spin), is_xy(), arithmetic()};
  }

  // The real fields from here on are a spin pair.
  int32_t first_spin_field() const { return real_fields() - (spin != 0 ? 2 : 0); }
};

}  // namespace healfft::core
