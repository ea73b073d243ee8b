#include "src/pixels/resize.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/portable/pixels/kernel_set.hpp"
#include "src/spectra/batch_slices.hpp"

namespace healfft::core {

void resize_map(const PixelStage& stage, healfft_stream stream, const MapResize& resize, const RealFields& in,
                const RealFields& out, int64_t batch) {
  const int32_t nside = stage.pixels().nside;
  for_each_slice(batch, [&](int64_t first, int32_t items) {
    const Resizing job{PixelNumbers::of(resize.in_nside, resize.in_ordering),
                       stage.pixels(),
                       std::max(nside / resize.in_nside, resize.in_nside / nside),
                       resize.missing,
                       std::pow(static_cast<double>(nside) / resize.in_nside, resize.power),
                       in.from_item(first),
                       out.from_item(first),
                       items * out.per_item};
    if (resize.in_nside / nside > ResizeByLanes::kLargestRatio) {
      stage.kernels().run(stream, ResizeByTeams{job});
    } else {
      stage.kernels().run(stream, ResizeByLanes{job});
    }
  });
}

}  // namespace healfft::core
