// A task owns one tile of one box. A tile reads long runs of each ring, since too many rings are read in step for a
// processor to prefetch them. It multiplies them in strips of 8 lines, whose 32 reals lie along the vectors.
#include "src/cpu/lowpass.hpp"

#include "kernels/portable/legendre/lowpass_sweeps.hpp"
#include "src/base/backend.hpp"
#include "src/cpu/light_kernels.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kStripLines = 8;
constexpr int32_t kCacheLineModes = 4;
constexpr int32_t kStrips = kTileLines / kStripLines;

struct alignas(kWidestSimd * sizeof(double)) StripRow {
  PairDouble lines[kStripLines];
};

template <int32_t kRows>
struct TileRows {
  StripRow strips[kStrips][kRows];

  PairDouble& at(int32_t row, int32_t line) { return strips[line / kStripLines][row].lines[line % kStripLines]; }
};

// sums[target] += matrix[target][k] rows[k]
template <class S, int32_t kTargets>
void multiply_strip(const double* matrix, const StripRow* rows, int32_t count, StripRow* sums) {
  using Vector = typename S::Vector;
  constexpr int32_t kRowVectors = sizeof(StripRow) / sizeof(Vector);
  constexpr int32_t kVectors = S::kWidth == 8 ? 4 : 2;  // with kRows, as many sums as the registers hold
  constexpr int32_t kRows = 4;
  for (int32_t target = 0; target < kTargets; target += kRows) {
    for (int32_t first = 0; first < kRowVectors; first += kVectors) {
      Vector* stored = reinterpret_cast<Vector*>(sums + target) + first;
      Vector held[kRows * kVectors];
      HEALFFT_UNROLL(16)
      for (int32_t i = 0; i < kRows * kVectors; ++i) held[i] = stored[i / kVectors * kRowVectors + i % kVectors];
      const double* factors = matrix + int64_t{target} * kSourceGroup;
      const Vector* row = reinterpret_cast<const Vector*>(rows) + first;
      for (int32_t group = 0; group < count; group += kSourceGroup, factors += int64_t{kTargets} * kSourceGroup) {
        HEALFFT_UNROLL(8)
        for (int32_t k = 0; k < kSourceGroup; ++k, row += kRowVectors) {
          HEALFFT_UNROLL(16)
          for (int32_t i = 0; i < kRows * kVectors; ++i)
            held[i] += factors[i / kVectors * kSourceGroup + k] * row[i % kVectors];
        }
      }
      HEALFFT_UNROLL(16)
      for (int32_t i = 0; i < kRows * kVectors; ++i) stored[i / kVectors * kRowVectors + i % kVectors] = held[i];
    }
  }
}

struct Prefetch {
  template <class T>
  T operator()(const T* address, bool /*is_present*/) const {
    __builtin_prefetch(address, 0, 2);
    return {};
  }
};

template <class S>
struct CpuTile {
  const LowpassSlab& slab;
  const LeafTables* tables;
  const BoxLink* links;
  int32_t first_column;
  Line lines[kTileLines];

  LinkedSlot link(int32_t index) const { return links[index].source; }

  template <int32_t kTargets>
  class Product {
   public:
    explicit Product(const CpuTile& tile) : tile_(tile) {}

    template <class Source>
    void add(const double* matrix, int32_t count, const Source& source) {
      constexpr int32_t kTogether = 32;  // sources; more would only take more stack
      TileRows<kTogether> rows;
      for (int32_t first = 0; first < count; first += kTogether) {
        const int32_t taken = round_up(lesser(kTogether, count - first), kSourceGroup);
        for (int32_t k = 0; k < taken; ++k) {
          if (first + k + kTogether < count) prefetch_sources(source, first + k + kTogether);
          HEALFFT_UNROLL(8)
          for (int32_t i = 0; i < kTileLines; ++i) {
            rows.at(k, i) =
                source.finish(source.fetch(first + k, tile_.lines[i], ReadNow{}), first + k, tile_.lines[i]);
          }
        }
        multiply(matrix + int64_t{first} * kTargets, rows, taken);
      }
    }

    void add(const double* matrix, const Product<kBoxPoints>& moments) { multiply(matrix, moments.sums, kBoxPoints); }

    void store(int32_t unit, int32_t slot) {
      for (int32_t target = 0; target < kTargets; ++target) {
        ComplexDouble* row = tile_.slab.moment(unit, slot, target, tile_.lines[0].index);
        for (int32_t i = 0; i < kTileLines; ++i) {
          row[i] = sums.at(target, i).first;
          row[i + tile_.slab.lines] = sums.at(target, i).second;
        }
      }
    }

    template <class Targets>
    void update(const Targets& targets) {
      typename Targets::OfLine of_lines[kTileLines];
      for (int32_t i = 0; i < kTileLines; ++i) of_lines[i] = targets.fetch_line(tile_.lines[i]);
      for (int32_t target = 0; target < targets.count; ++target) {
        if (target + 2 < targets.count) prefetch_targets(targets, target + 2);
        for (int32_t i = 0; i < kTileLines; i += 2) {
          const Line* two = &tile_.lines[i];
          const auto first = targets.fetch_target(target, two[0], ReadNow{});
          const auto second = targets.fetch_target(target, two[1], ReadNow{});
          const ComplexDouble of_first = targets.filtered(first, of_lines[i], target, two[0], sums.at(target, i));
          const ComplexDouble of_second =
              targets.filtered(second, of_lines[i + 1], target, two[1], sums.at(target, i + 1));
          targets.update(first, target, two[0], of_first, of_second);
          targets.update(second, target, two[1], of_second, of_first);
        }
      }
    }

    TileRows<kTargets> sums = {};

   private:
    template <class Source>
    void prefetch_sources(const Source& source, int32_t index) const {
      for (int32_t i = 0; i < kTileLines; i += kCacheLineModes) source.fetch(index, tile_.lines[i], Prefetch{});
    }

    template <class Targets>
    void prefetch_targets(const Targets& targets, int32_t index) const {
      for (int32_t i = 0; i < kTileLines; i += kCacheLineModes) {
        const Line& line = tile_.lines[i + i / kCacheLineModes % 2];
        targets.fetch_target(index, line, Prefetch{});
        __builtin_prefetch(targets.next_mode(index, line));
      }
    }

    template <int32_t kRows>
    void multiply(const double* matrix, const TileRows<kRows>& rows, int32_t count) {
      for (int32_t strip = 0; strip < kStrips; ++strip) {
        multiply_strip<S, kTargets>(matrix, rows.strips[strip], count, sums.strips[strip]);
      }
    }

    const CpuTile& tile_;
  };
};

class CpuLowpassKernels final : public CpuKernels<LowpassSweep, LowpassKernels> {
 public:
  using CpuKernels::CpuKernels;

  size_t slab_bytes() const override { return 8 * kMebibyte; }

  void gather_charges(healfft_stream /*stream*/, const LowpassSlab& slab) const override {
    with_instance<GatherCharges>(slab, [&](const auto& kernel) { run_tiles(kernel); });
  }

  void follow_links(healfft_stream /*stream*/, const FollowLinks& level) const override { run_tiles(level); }

  void update_estimate(healfft_stream /*stream*/, const LowpassSlab& slab) const override {
    with_instance<UpdateEstimate>(slab, [&](const auto& kernel) { run_tiles(kernel); });
  }

 private:
  template <class Kernel>
  void run_tiles(const Kernel& shared) const {
    const int64_t tiles = shared.slab.lines / kTileLines;
    parallel_for(cores_.threads, tiles * shared.boxes() * shared.slab.units, [&](int64_t task, int32_t /*thread*/) {
      run_simd(cores_.simd_width, [&]<class S>(S /*simd*/) {
        const Kernel kernel = shared;  // no store can alias a local copy
        const LowpassSlab& slab = kernel.slab;
        const int32_t index = kernel.first_box() + static_cast<int32_t>(task / tiles % kernel.boxes());
        const Box box = slab.tree.boxes[index];
        const int32_t line = static_cast<int32_t>(task % tiles) * kTileLines;
        if (slab.column_of(line) >= box.columns) return;
        CpuTile<S> tile{slab,
                        slab.tree.leaf_tables + kernel.first_leaf(index),
                        slab.tree.links + kernel.links(box).first,
                        slab.column_of(line),
                        {}};
        for (int32_t i = 0; i < kTileLines; ++i) tile.lines[i] = Line::of(slab, line + i);
        kernel(tile, box, index, static_cast<int32_t>(task / tiles / kernel.boxes()));
      });
    });
  }
};

}  // namespace

std::unique_ptr<LowpassKernels> make_cpu_lowpass_kernels(const Cores& cores) {
  return std::make_unique<CpuLowpassKernels>(cores);
}

}  // namespace healfft::core
