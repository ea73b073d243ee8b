// Applies a resampling matrix. A task gathers a few whole columns, then sweeps the panels over them.
#include "src/base/parallel.hpp"
#include "src/cpu/legendre.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kColumns = 4;  // of a task: one cache line of a ring's modes
constexpr int32_t kReals = 4;    // in a PairDouble
constexpr int32_t kVectors = 2;  // of sinks at a time; with kReals, enough independent sums

template <class S>
HEALFFT_HD void apply_panel(const TransferJob& job, const Panel& panel, int32_t first_sink, const PairDouble* sources,
                            RealArray out, int32_t column) {
  using Vector = typename S::Vector;
  const auto* reals = reinterpret_cast<const double*>(sources + panel.first_source);
  const int32_t count = column < panel.columns ? panel.sources : 0;
  for (int32_t first = 0; first < kCpuPanelSinks; first += kVectors * S::kWidth) {
    const auto* weights = reinterpret_cast<const Vector*>(job.matrix.weights.as<double>() + panel.first_weight + first);
    Vector sum[kVectors * kReals] = {};
    HEALFFT_UNROLL(2)
    for (int32_t k = 0; k < count; ++k, weights += kCpuPanelSinks / S::kWidth) {
      HEALFFT_UNROLL(8)
      for (int32_t i = 0; i < kVectors * kReals; ++i) sum[i] += reals[kReals * k + i % kReals] * weights[i / kReals];
    }
    double sums[kVectors][kReals][S::kWidth];
    HEALFFT_UNROLL(8)
    for (int32_t i = 0; i < kVectors * kReals; ++i) {
      const Vector finished = sum[i];
      std::memcpy(sums[i / kReals][i % kReals], &finished, sizeof finished);
    }
    for (int32_t i = 0; i < kVectors * S::kWidth; ++i) {
      const auto& of = sums[i / S::kWidth];
      const int32_t lane = i % S::kWidth;
      job.store(out, job.sink<double>(first_sink + first + i), column,
                PairDouble{{of[0][lane], of[1][lane]}, {of[2][lane], of[3][lane]}});
    }
  }
}

template <class S>
HEALFFT_HD void resample_columns(const TransferJob& job, int32_t field, int32_t first_column, PairDouble* gathered) {
  const TransferMatrix& matrix = job.matrix;
  const int32_t columns = lesser(kColumns, job.end_column - first_column);
  const RealArray in = job.from.fields[field];
  const double* factors[kColumns] = {};
  for (int32_t i = 0; i < columns; ++i) factors[i] = job.source_factors<double>(job.orders.m(first_column + i));
  for (int32_t source = 0; source < matrix.sources.count; ++source) {
    for (int32_t i = 0; i < columns; ++i) {
      gathered[int64_t{i} * matrix.sources.count + source] =
          factors[i][source] * job.read<double>(in, matrix.sources.sites[source], first_column + i);
    }
  }
  const RealArray out = job.to.fields[field];
  for (int32_t first_sink = 0; first_sink < matrix.sinks.count; first_sink += kCpuPanelSinks) {
    const Panel& panel = matrix.panels[first_sink / kCpuPanelSinks];
    if (first_column >= panel.columns && !job.write_zeros) return;
    for (int32_t i = 0; i < columns; ++i) {
      apply_panel<S>(job, panel, first_sink, gathered + int64_t{i} * matrix.sources.count, out, first_column + i);
    }
  }
}

}  // namespace

size_t resampling_scratch_bytes(int32_t sources) { return sizeof(PairDouble) * kColumns * sources; }

void resample_on_cpu(const Cores& cores, const TransferJob& job, std::byte* scratch) {
  const int32_t groups = ceil_div(job.end_column - job.first_column, kColumns);
  const size_t stride = resampling_scratch_bytes(job.matrix.sources.count);
  parallel_for(cores.threads, int64_t{groups} * job.fields, [&](int64_t task, int32_t thread) {
    const auto field = static_cast<int32_t>(task / groups);
    const int32_t first_column = job.first_column + static_cast<int32_t>(task % groups) * kColumns;
    auto* gathered = reinterpret_cast<PairDouble*>(scratch + thread * stride);
    run_simd(cores.simd_width, [&]<class S>(S /*simd*/) { resample_columns<S>(job, field, first_column, gathered); });
  });
}

}  // namespace healfft::core
