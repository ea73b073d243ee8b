#include "src/grid/xy_buffer.hpp"

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/base/workspace.hpp"

namespace healfft::core {

void copy_tiles(const Kernels<GridKernel>& kernels, healfft_stream stream, const TileCopy& copy) {
  if (zone_pixel_count(copy.nside, copy.zone) == 0) return;
  if (copy.from.maps.fields.array.is_float()) {
    kernels.run(stream, CopyTiles<float>(copy));
  } else {
    kernels.run(stream, CopyTiles<double>(copy));
  }
}

int64_t buffered_first_pixel(int32_t nside, int32_t ring) {
  if (pair_number(nside, ring) < nside) return zone_first_pixel(nside, Zone::kCaps, ring);
  return zone_pixel_count(nside, Zone::kCaps) + zone_first_pixel(nside, Zone::kBelt, ring);
}

XyBuffer::XyBuffer(const RingStageInputs& inputs, Zone held)
    : kernels_(inputs.kernels),
      is_xy_(inputs.spec.is_xy()),
      nside_(inputs.spec.nside),
      precision_(inputs.spec.precision),
      held_(held) {}

size_t XyBuffer::scratch_bytes(int32_t fields) const {
  return is_xy_ ? round_up(real_bytes(precision_) * fields * zone_pixel_count(nside_, held_), kAlignment) : 0;
}

RingJob XyBuffer::redirect(RingJob job, std::byte*& scratch) const {
  if (is_xy_) job.maps = rings_at(scratch, held_);
  scratch += scratch_bytes(job.fields);
  return job;
}

template <class Visit>
void XyBuffer::for_each_zone(const RingJob& buffered, Visit visit) const {
  if (!is_xy_) return;
  MapView rings = buffered.maps;
  visit(Zone::kCaps, rings);
  if (held_ == Zone::kCaps) return;
  rings.fields.array = rings.fields.array + buffered_first_pixel(nside_, nside_);
  visit(Zone::kBelt, rings);
}

void XyBuffer::read(healfft_stream stream, const MapView& maps, const RingJob& buffered) const {
  for_each_zone(buffered, [&](Zone zone, const MapView& rings) {
    copy_tiles(kernels_, stream, {{maps}, {rings}, buffered.fields, nside_, zone});
  });
}

void XyBuffer::write(healfft_stream stream, const RingJob& buffered, const MapView& maps) const {
  for_each_zone(buffered, [&](Zone zone, const MapView& rings) {
    copy_tiles(kernels_, stream, {{rings}, {maps}, buffered.fields, nside_, zone});
  });
}

bool XyBuffer::leaves_out(const RingGroup& group) const {
  return is_xy_ && held_ == Zone::kCaps && group.kind == GroupKind::kDirect && group.length == 2 * nside_;
}

void XyBuffer::read_belt(healfft_stream stream, const TileCopy::End& maps, int32_t fields, void* lines) const {
  copy_tiles(kernels_, stream, {maps, {rings_at(lines, Zone::kBelt)}, fields, nside_, Zone::kBelt});
}

void XyBuffer::write_belt(healfft_stream stream, void* lines, const TileCopy::End& maps, int32_t fields) const {
  copy_tiles(kernels_, stream, {{rings_at(lines, Zone::kBelt)}, maps, fields, nside_, Zone::kBelt});
}

MapView XyBuffer::rings_at(void* data, Zone zone) const {
  return {.fields = {{data, precision_}, zone_pixel_count(nside_, zone)}};
}

}  // namespace healfft::core
