// One trip of a few batch items through a plan's stages, and the memory that it has for them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/legendre/legendre_stage.hpp"
#include "src/transform/plan.hpp"

namespace healfft::core {

// Of the ring modes of some items.
size_t mode_bytes(const Plan& plan, int32_t items, ModeStorage storage);

// The most items for a pass, if each takes this much of the workspace, or has maps of this size.
int32_t items_that_fit(const Plan& plan, size_t item_bytes, size_t map_bytes);
int32_t items_that_fit(const Plan& plan, size_t item_bytes);

struct PassArrays {
  std::byte* modes = nullptr;  // a plan of one stage has them only where the caller's will not do
  std::byte* scratch = nullptr;
  ModeStorage storage = ModeStorage::kByRing;
};

struct Pass {
  int32_t fields() const { return items * plan.spec().real_fields(); }
  Fields modes() const { return modes_at(arrays.modes); }
  // Ring modes that are stored like the pass's own.
  Fields modes_at(std::byte* memory) const;
  ModeView view_of(const Fields& modes) const;

  const Plan& plan;
  healfft_stream stream;
  int32_t items;
  PassArrays arrays;
};

}  // namespace healfft::core
