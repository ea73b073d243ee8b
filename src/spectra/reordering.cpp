#include "src/spectra/reordering.hpp"

#include <algorithm>

#include "src/grid/xy_buffer.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {

void Reordering::reorder(healfft_stream stream, int32_t in_ordering, int32_t out_ordering, const void* in, void* out,
                         const healfft_call& call) const {
  MapView from = map_view(plan_, {in, call.in_stride}, call);
  MapView to = map_view(plan_, {out, call.out_stride}, call);
  const int32_t nside = plan_.spec().nside;
  from.order = PixelOrder::of(in_ordering, nside);
  to.order = PixelOrder::of(out_ordering, nside);
  const int64_t most = kMaxFields / plan_.spec().real_fields();
  for (int64_t first = 0; first < call.batch; first += most) {
    const auto fields = static_cast<int32_t>(std::min(call.batch - first, most)) * plan_.spec().real_fields();
    copy_tiles(*kernels_, stream, {{from.from_item(first)}, {to.from_item(first)}, fields, nside});
  }
}

}  // namespace healfft::core
