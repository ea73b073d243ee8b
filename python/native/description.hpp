// Reads a description: a plan's device-independent options as a list of integers. Users store these, in pickles and
// in exported programs. docs/formats.md has the format, and healfft/_core/description.py writes it.
#pragma once

#include <healfft/healfft.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace healfft::python {

constexpr int32_t kHost = -2;  // in place of a CUDA ordinal, where -1 is the current device

using Words = std::vector<int64_t>;

// A grid's part of a description, which healfft/_core/grid.py writes: entries like a plan's, with keys of their own.
class GridDescription {
 public:
  // The places of the fields of _Fields in that file. Stored, so a new key goes last.
  enum Key : uint8_t {
    kKind,
    kRingCount,
    kRingLength,
    kPhi0,
    kThetas,
    kLengths,
    kPhi0s,
    kOffsets,
    kWeights,
    kPixelCount,
    kQuadrature,
    kAliases,
    kMmaxes,
    kKeyCount
  };
  using Values = std::array<Words, kKeyCount>;

  // Throws std::invalid_argument if it cannot be read. The library judges the values.
  explicit GridDescription(std::span<const int64_t> words);
  GridDescription(const GridDescription&) = delete;
  GridDescription& operator=(const GridDescription&) = delete;

  // By key, and empty where the grid has no entry.
  const Values& values() const { return values_; }
  // Its lists point into this object.
  const healfft_grid* grid() const { return &grid_; }

 private:
  Values values_;
  std::vector<double> thetas_;
  std::vector<double> phi0s_;
  std::vector<double> weights_;
  healfft_grid grid_;
};

class Description {
 public:
  // The places of the fields of Spec in healfft/_core/spec.py. Stored, so a new key goes last.
  enum Key : uint8_t {
    kTransform,
    kNside,
    kLmax,
    kMmax,
    kPrecision,
    kField,
    kSpin,
    kOrdering,
    kAlmLayout,
    kWeights,
    kRingNorm,
    kRingPhase,
    kRingStrategy,
    kThreads,
    kBatchHint,
    kRings,
    kOrders,
    kRingWeights,
    kGrid,
    kTolerance,
    kArithmetic,
    kUncheckedAnalysis,
    kRadius,
    kKeyCount
  };
  using Values = std::array<Words, kKeyCount>;

  // Takes any version up to this one, and throws std::invalid_argument for all else. The library judges the values.
  Description(std::span<const int64_t> words, int32_t device);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  // By key, and empty where the description has no entry.
  const Values& values() const { return values_; }
  // Its lists point into this object.
  const healfft_plan_desc* desc() const { return &desc_; }

 private:
  void keep_old_analysis();

  Values values_;
  Words rings_;
  Words orders_;
  std::vector<double> ring_weights_;
  std::optional<GridDescription> grid_;
  healfft_plan_desc desc_;
};

}  // namespace healfft::python
