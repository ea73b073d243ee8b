#include "src/cpu/transpose.hpp"

#include <algorithm>
#include <array>

#include "src/cpu/light_kernels.hpp"

namespace healfft::core {
namespace {

// Their values at one column fill whole cache lines on the side of the nodes.
constexpr int32_t kSites = kTransposedSites;

// The columns that all rings of the tile have, but for column 0, need none of the tests of TransferJob.
template <class T>
void transpose_tile(const TransferJob& job, int32_t field, int32_t first_site) {
  RealArray from = job.from.fields[field];
  RealArray to = job.to.fields[field];
  from.assume<T>();
  to.assume<T>();
  std::array<Site, kSites> sources;
  std::array<Sink<double>, kSites> sinks;
  const int32_t first_plain = std::max(job.first_column, 1);
  int32_t end_plain = job.end_column;
  for (int32_t i = 0; i < kSites; ++i) {
    sources[i] = job.matrix.sources.sites[first_site + i];
    sinks[i] = job.sink<double>(first_site + i);
    sinks[i].factor *= job.source_factors<double>(0)[first_site + i];
    for (const Site& site : {sources[i], sinks[i].site}) {
      end_plain = std::min(end_plain, site.north == kAbsent || site.south == kAbsent ? 0 : site.columns);
    }
  }
  end_plain = std::max(end_plain, first_plain);

  for (int32_t column = first_plain; column < end_plain; ++column) {
    const T* source = from.at<T>(job.from.offset(column));
    T* sink = to.at<T>(job.to.offset(column));
    for (int32_t i = 0; i < kSites; ++i) {
      for (int32_t hemisphere = 0; hemisphere < 2; ++hemisphere) {
        const T* value = source + sources[i].offset(hemisphere);
        const std::array<T, 2> scaled = {static_cast<T>(sinks[i].factor * value[0]),
                                         static_cast<T>(sinks[i].factor * value[1])};
        std::ranges::copy(scaled, sink + sinks[i].site.offset(hemisphere));
      }
    }
  }

  for (int32_t i = 0; i < kSites; ++i) {
    const auto move = [&](int32_t column) {
      job.store(to, sinks[i], column, job.read<T>(from, sources[i], column).template as<double>());
    };
    if (job.first_column == 0) move(0);
    const int32_t end = job.write_zeros ? job.end_column : std::min(job.end_column, sinks[i].site.columns);
    for (int32_t column = end_plain; column < end; ++column) move(column);
  }
}

}  // namespace

void run_job(const Cores& cores, const TransposeModes<double>& sweep) {
  const TransferJob& job = sweep.job;
  if (job.to.fields.array.accumulate || job.matrix.column_factors.data != nullptr) {
    return run_job<TransposeModes<double>>(cores, sweep);
  }
  const int64_t tiles = job.matrix.sinks.count / kSites;
  parallel_for(cores.threads, tiles * job.fields, [&](int64_t task, int32_t /*thread*/) {
    run_simd_up_to_4(cores.simd_width, [&](auto /*simd*/) {
      const TransferJob local = job;  // no store can alias a local copy
      const auto field = static_cast<int32_t>(task / tiles);
      const int32_t site = static_cast<int32_t>(task % tiles) * kSites;
      local.from.fields.array.is_float() ? transpose_tile<float>(local, field, site)
                                         : transpose_tile<double>(local, field, site);
    });
  });
}

}  // namespace healfft::core
