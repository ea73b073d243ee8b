// Sorts rings into groups that share an FFT, and builds the tables that their shifts and chirps read.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/grid/ring_shift.hpp"
#include "src/grid/geometry.hpp"

namespace healfft::core {

enum class GroupKind {
  kHalvedOnChip,  // like the next, but with two convolutions of a quarter ring each
  kOnChip,        // like the next, but in a GPU's shared memory
  kChirp,         // rings that share a padded Bluestein length
  kDirect         // rings of one length
};

// Powers of two; `longest` is 0 where nothing runs on chip.
struct OnChipLengths {
  int32_t shortest = 0;
  int32_t longest = 0;
};

// A filter is even, and so is its spectrum, so a folded one keeps only entries 0 ... length / 2.
enum class FilterStorage { kWhole, kFolded };

// Rings that follow each other in RingGroups::rings.
struct RingGroup {
  GroupKind kind = GroupKind::kDirect;
  int32_t length = 0;  // of the FFT
  int32_t first_ring = 0;
  int32_t rings = 0;
  int64_t first_filter = 0;
  int32_t filters = 0;      // one for each ring length
  bool contiguous = false;  // whether a RING-ordered map holds its lines as they are
  bool is_simple = true;    // as each of its rings is

  bool is_on_chip() const { return kind <= GroupKind::kOnChip; }
};

struct RingGroups {
  std::vector<FftRing> rings;  // by kind, and then shortest first
  std::vector<RingGroup> groups;
  const FftRing* device_rings = nullptr;
  RealArray roots;
  RealArray chirps;
  RealArray filters;

  void describe(Paths& paths) const;

  template <class T>
  RingTables<T> tables() const {
    return {static_cast<Complex<T>*>(roots.data), static_cast<Complex<T>*>(chirps.data),
            static_cast<Complex<T>*>(filters.data)};
  }
};

// What a ring stage is planned from.
struct RingStageInputs {
  const PlanSpec& spec;
  const Geometry& geometry;
  Backend& backend;
  const Kernels<GridKernel>& kernels;
};

// The caller still has to transform each group's filters, in place, with the FFT that the group will use.
RingGroups plan_ring_groups(const RingStageInputs& inputs, Precision precision, OnChipLengths on_chip,
                            FilterStorage storage = FilterStorage::kWhole);

}  // namespace healfft::core
