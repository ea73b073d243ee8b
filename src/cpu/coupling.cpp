#include "src/cpu/coupling.hpp"

#include <array>

#include "kernels/portable/coupling/kernel_set.hpp"
#include "src/cpu/light_kernels.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kSteps = AdvanceMarches::kSteps;
constexpr int32_t kLanes = AdvanceMarches::kLanes;

// A double-double for each lane of a tile, and for one more on each side, with the two halves apart for vectors.
class Lanes {
 public:
  DoubleDouble operator[](int32_t lane) const { return {high_[kMargin + lane], low_[kMargin + lane]}; }
  void set(int32_t lane, DoubleDouble value) {
    high_[kMargin + lane] = value.high;
    low_[kMargin + lane] = value.low;
  }

 private:
  static constexpr int32_t kMargin = kWidestSimd;
  alignas(kWidestSimd * sizeof(double)) double high_[kLanes + 2 * kMargin] = {};
  double low_[kLanes + 2 * kMargin] = {};
};

// A thread runs one tile of one march, with the arithmetic of a GPU's block.
template <int32_t kPlanes>
class Tile {
 public:
  Tile(const AdvanceMarches& job, const March& march, int32_t tile) : job_(job), march_(march), tile_(tile) {}

  void advance() {
    Rows* before = &rows_[0];
    Rows* current = &rows_[1];
    load(*before, *current);
    for (int32_t l = job_.first_row; l < job_.first_row + kSteps; ++l) {
      const bool has_begun = l >= march_.rows.first_degree;
      write_strip(l, has_begun, *current);
      if (!has_begun) continue;
      step(AdvanceMarches::factors(march_.rows, l), *current, *before);
      std::swap(before, current);
    }
    save(*before, *current);
  }

 private:
  using Rows = std::array<Lanes, kPlanes>;

  void load(Rows& before, Rows& current) {
    for (int32_t lane = 0; lane < kLanes; ++lane) {
      const int32_t j = job_.column(tile_, lane);
      if (!job_.is_known(j)) continue;
      const StepFactors column = AdvanceMarches::factors(march_.columns, j);
      down_.set(lane, column.down);
      centre_.set(lane, column.centre);
      for (int32_t plane = 0; plane < kPlanes; ++plane) {
        before[plane].set(lane, job_.in.before(march_.even_plane + plane, j));
        current[plane].set(lane, job_.in.current(march_.even_plane + plane, j));
      }
    }
  }

  void write_strip(int32_t l, bool has_begun, const Rows& current) const {
    const int32_t first = job_.column(tile_, kSteps);
    const int32_t count = lesser(AdvanceMarches::kOwnLanes, job_.extent.width - first);
    for (int32_t plane = 0; plane < kPlanes; ++plane) {
      double* row = job_.strip.row(march_.even_plane + plane, l);
      for (int32_t i = 0; i < count; ++i) row[first + i] = has_begun ? current[plane][kSteps + i].high : 0;
    }
  }

  // The next row takes the place of the one before.
  void step(const StepFactors row, const Rows& current, Rows& before) const {
    HEALFFT_PRAGMA(GCC ivdep)
    for (int32_t lane = 0; lane < kLanes; ++lane) {
      const StepFactors column{down_[lane], centre_[lane]};
      HEALFFT_UNROLL(2)
      for (int32_t plane = 0; plane < kPlanes; ++plane) {
        const Stencil values{current[plane][lane - 1], current[plane][lane + 1], before[plane][lane],
                             current[kPlanes - 1 - plane][lane]};
        before[plane].set(lane, next_element<kPlanes>(row, column, values));
      }
    }
  }

  void save(const Rows& before, const Rows& current) const {
    for (int32_t lane = kSteps; lane < kLanes - kSteps; ++lane) {
      const int32_t j = job_.column(tile_, lane);
      for (int32_t plane = 0; plane < kPlanes && job_.is_known(j); ++plane) {
        job_.out.before(march_.even_plane + plane, j) = before[plane][lane];
        job_.out.current(march_.even_plane + plane, j) = current[plane][lane];
      }
    }
  }

  const AdvanceMarches& job_;
  const March& march_;
  int32_t tile_;
  Lanes down_;
  Lanes centre_;
  std::array<Rows, 2> rows_;
};

}  // namespace

static void run_job(const Cores& cores, const AdvanceMarches& job) {
  parallel_for(cores.threads, int64_t{job.tiles()} * job.march_count, [&](int64_t task, int32_t /*thread*/) {
    const March& march = job.marches[task % job.march_count];
    const auto tile = static_cast<int32_t>(task / job.march_count);
    run_simd(cores.simd_width, [&](auto /*simd*/) {
      march.planes == 2 ? Tile<2>(job, march, tile).advance() : Tile<1>(job, march, tile).advance();
    });
  });
}

LoadedKernels<CouplingKernel> make_cpu_coupling_kernels(const Cores& cores) {
  return std::make_unique<CpuKernels<CouplingKernel>>(cores);
}

LoadedKernels<ApodizationKernel> make_cpu_apodization_kernels(const Cores& cores) {
  return std::make_unique<CpuKernels<ApodizationKernel>>(cores);
}

}  // namespace healfft::core
