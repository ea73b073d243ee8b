// Coupling matrices and apodisation. Names read backend/coupling/what/size. The matrices are 00, 02, ++ and --.
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <string>
#include <vector>

#include "benchmarks.hpp"
#include "support/device.hpp"
#include "support/harness.hpp"

namespace bench {
namespace {

constexpr std::array<healfft_coupling_form, 4> kForms{{{0, HEALFFT_PARITY_BOTH, 0, 0, 0, 0, 0, 0},
                                                       {0, HEALFFT_PARITY_BOTH, 0, 2, 0, 0, 0, 0},
                                                       {0, HEALFFT_PARITY_EVEN, 2, 2, 0, 0, 0, 0},
                                                       {0, HEALFFT_PARITY_ODD, 2, 2, 0, 0, 0, 0}}};
constexpr int64_t kBinWidth = 32;

// The time includes that of taking the workspace.
Measurement measure_matrices(int32_t backend, int64_t lmax, bool bins_rows) {
  healfft_coupling_desc desc = healfft_coupling_desc_of(lmax, 2 * lmax, kForms.data(), kForms.size());
  desc.backend = backend;
  std::vector<int64_t> edges;
  for (int64_t l = 0; l <= lmax + 1; l += kBinWidth) edges.push_back(l);
  if (bins_rows) {
    desc.row_edges = edges.data();
    desc.row_bin_count = std::ssize(edges) - 1;
  }
  start_backend(backend);
  std::unique_ptr<healfft::CouplingPlan> plan;
  const double plan_seconds = wall_seconds([&] { plan = std::make_unique<healfft::CouplingPlan>(desc); });
  const Buffer spectrum = Buffer::random(backend, plan->spectra_count() * sizeof(double), HEALFFT_F64);
  const Buffer matrices(backend, plan->matrices_count() * sizeof(double));
  const double seconds = median_seconds(backend, [&] {
    plan->compute(timed_stream(backend), reinterpret_cast<const double*>(spectrum.data()), nullptr, nullptr,
                  matrices.data());
  });
  matrices.require_written(HEALFFT_F64);
  return {.seconds = seconds,
          .bytes = static_cast<double>(matrices.size()),
          .plan_seconds = plan_seconds,
          .overhead_bytes = static_cast<double>(plan->workspace_size())};
}

// The mask lacks a tilted band, and 2000 single pixels.
Measurement measure_apodization(int32_t backend, int64_t nside, double degrees) {
  healfft_plan_desc desc = healfft_sht_desc(nside, 0);
  desc.transform = HEALFFT_TRANSFORM_NONE;
  desc.backend = backend;
  const healfft::Plan& plan = shared_plan(desc).plan;
  std::vector<double> mask(healfft::pixel_count(nside));
  for (int64_t number = 1; number < 4 * nside; ++number) {
    const healfft_ring ring = healfft::ring_info(nside, number);
    for (int64_t j = 0; j < ring.pixel_count; ++j) {
      const double phi = ring.phi0 + 2 * std::numbers::pi * j / ring.pixel_count;
      mask[ring.first_pixel + j] =
          std::abs(0.5 * std::cos(ring.theta) + 0.87 * std::sin(ring.theta) * std::cos(phi)) > 0.3;
    }
  }
  for (size_t i = 1; i <= 2000; ++i) mask[i * 2654435761 % mask.size()] = 0;
  const Buffer in(backend, mask.size() * sizeof(double));
  const Buffer out(backend, in.size());
  copy(backend, in.data(), mask.data(), in.size());
  const double radius = degrees * std::numbers::pi / 180;
  const double seconds = median_seconds(
      backend, [&] { plan.apodize(timed_stream(backend), HEALFFT_TAPER_C1, radius, in.data(), out.data()); });
  out.require_written(HEALFFT_F64);
  return {.seconds = seconds,
          .pixels = static_cast<double>(mask.size()),
          .bytes = 2.0 * static_cast<double>(in.size()),
          .overhead_bytes = static_cast<double>(plan.apodize_workspace_size())};
}

}  // namespace

void add_coupling_benchmarks(int32_t backend) {
  const std::string prefix = backend_name(backend) + "/coupling/";
  for (const int64_t lmax : {1535, 3071, 6143, 12287})
    add_benchmark(prefix + "matrices/lmax" + std::to_string(lmax),
                  [=] { return measure_matrices(backend, lmax, false); });
  for (const int64_t lmax : {6143, 24575})
    add_benchmark(prefix + "binned_rows/lmax" + std::to_string(lmax),
                  [=] { return measure_matrices(backend, lmax, true); });
  for (const int64_t nside : {1024, 2048}) {
    for (const int32_t degrees : {1, 10}) {
      add_benchmark(prefix + "apodize/nside" + std::to_string(nside) + "_" + std::to_string(degrees) + "deg",
                    [=] { return measure_apodization(backend, nside, degrees); });
    }
  }
}

}  // namespace bench
