#include "src/pixels/dipoles.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/portable/pixels/kernel_set.hpp"
#include "src/base/workspace.hpp"

namespace healfft::core {
namespace {

struct DipoleSpace {
  DipoleSpace(const PixelStage& stage, int32_t fields_per_item, int64_t batch, Carver& carver)
      : items(std::min<int64_t>(batch, kMaxReductionItems / fields_per_item)),
        sums(carver.take<RingSums>(items * fields_per_item * ring_count(stage.pixels().nside))),
        solutions(carver.take<double>(items * fields_per_item * kFitTerms)) {}

  int64_t items;  // that go together
  RingSums* sums;
  double* solutions;
};

}  // namespace

size_t dipole_workspace_bytes(const PixelStage& stage, int32_t fields_per_item, int64_t batch) {
  Carver sizing;
  const DipoleSpace space(stage, fields_per_item, batch, sizing);
  return sizing.bytes();
}

void run_dipoles(const PixelStage& stage, healfft_stream stream, const DipoleJob& job, int64_t batch, void* workspace) {
  Carver carver(workspace);
  const DipoleSpace space(stage, job.in.per_item, batch, carver);
  const int32_t terms = job.degree == 0 ? 1 : kFitTerms;
  for (int64_t first = 0; first < batch; first += space.items) {
    const auto fields = static_cast<int32_t>(std::min(batch - first, space.items) * job.in.per_item);
    const DipoleProblem problem{stage.pixels(),    job.in.from_item(first), job.factors,
                                std::sin(job.cut), job.missing_value,       terms,
                                job.is_adjoint};
    const RealFields fit = job.fit.from_item(first);
    stage.kernels().run(stream, SumAlongRings{{}, problem, space.sums, fields});
    stage.kernels().run(stream, SolveDipoles{{},
                                             stage.pixels(),
                                             terms,
                                             space.sums,
                                             job.is_adjoint ? fit : RealFields{},
                                             space.solutions,
                                             job.is_adjoint ? RealFields{} : fit,
                                             fields});
    if (job.out.array.data == nullptr) continue;
    stage.kernels().run(stream, SubtractDipoles{problem, space.solutions, job.out.from_item(first), fields});
  }
}

}  // namespace healfft::core
