// A ring stage sees no map in XY order. Such maps are copied, a tile at a time, to and from rings in its scratch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/grid/copy_tiles.hpp"
#include "src/grid/ring_groups.hpp"

namespace healfft::core {

void copy_tiles(const Kernels<GridKernel>& kernels, healfft_stream stream, const TileCopy& copy);

// Buffered rings lie caps first, so that a stage which moves the belt itself needs no room for it.
int64_t buffered_first_pixel(int32_t nside, int32_t ring);

// In any other order it does nothing, and takes no scratch.
class XyBuffer {
 public:
  // `held` is kWhole or kCaps.
  XyBuffer(const RingStageInputs& inputs, Zone held);

  size_t scratch_bytes(int32_t fields) const;
  // The same job on the buffer, which it takes from the front of `scratch`.
  RingJob redirect(RingJob job, std::byte*& scratch) const;
  void read(healfft_stream stream, const MapView& maps, const RingJob& buffered) const;
  void write(healfft_stream stream, const RingJob& buffered, const MapView& maps) const;

  // Whether the group is a belt that the buffer has no room for.
  bool leaves_out(const RingGroup& group) const;
  // Some fields of such a belt, to and from `lines`, which is [field][ring][pixel].
  void read_belt(healfft_stream stream, const TileCopy::End& maps, int32_t fields, void* lines) const;
  void write_belt(healfft_stream stream, void* lines, const TileCopy::End& maps, int32_t fields) const;

 private:
  template <class Visit>
  void for_each_zone(const RingJob& buffered, Visit visit) const;
  MapView rings_at(void* data, Zone zone) const;

  const Kernels<GridKernel>& kernels_;
  bool is_xy_;
  int32_t nside_;
  Precision precision_;
  Zone held_;
};

}  // namespace healfft::core
