#include "src/pixels/pixel_stage.hpp"

#include <cmath>
#include <vector>

#include "kernels/portable/pixels/pixelisation.hpp"

namespace healfft::core {
namespace {

// Each value is rounded as healpy's is, for the reason that Pixelisation::phi() gives.
Pixelisation upload_rings(int32_t nside, int32_t ordering, Backend& backend) {
  const double cap_step = 4 / static_cast<double>(pixel_count(nside));
  const double belt_step = 2 * nside * cap_step;
  std::vector<double> thetas;
  std::vector<ComplexDouble> tilts;
  for (int32_t ring = 0; ring <= 4 * nside; ++ring) {
    const double pair = pair_number(nside, ring);
    const double depth = rounded_product(pair * pair, cap_step);
    const double height = pair < nside ? 1 - depth : rounded_product(2 * nside - pair, belt_step);
    const double z = ring <= 2 * nside ? height : -height;
    const bool is_polar = height > 0.99;
    const double sine = std::sqrt(is_polar ? depth * (2 - depth) : (1 - z) * (1 + z));
    thetas.push_back(is_polar ? std::atan2(sine, z) : std::acos(z));
    tilts.push_back({z, sine});
  }
  return {PixelNumbers::of(nside, ordering), backend.upload(thetas), backend.upload(tilts), belt_step};
}

}  // namespace

PixelStage::PixelStage(Plan& plan)
    : pixels_(plan.plan_part([&](const KernelLoader& /*loader*/, Backend& backend) {
        return std::make_unique<Pixelisation>(upload_rings(plan.spec().nside, plan.spec().ordering, backend));
      })),
      kernels_(plan.load(&KernelLoader::load_pixel_kernels)) {}

PixelStage::~PixelStage() = default;

}  // namespace healfft::core
