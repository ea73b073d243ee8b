// What a thread takes of a SeriesJob.
#pragma once

#include <cstdint>

#include "kernels/portable/legendre/node_values.hpp"

namespace healfft::core {

// One series, for up to kMostTracks tracks. A series with few members leaves some tasks with none.
struct SeriesTask {
  static constexpr int32_t kMostTracks = 4;  // that share a recurrence

  const SeriesJob& job;
  int32_t index;
  int32_t first_track;
  int32_t tracks;

  static int64_t count(const SeriesJob& job) {
    return int64_t{job.series_count} * ceil_div(job.coefficients.tracks, kMostTracks);
  }

  SeriesTask(const SeriesJob& series_job, int64_t task) : job(series_job) {
    const int32_t groups = ceil_div(job.coefficients.tracks, kMostTracks);
    index = static_cast<int32_t>(task / groups);
    first_track = static_cast<int32_t>(task % groups) * kMostTracks;
    tracks = lesser(kMostTracks, job.fields * series().members - first_track);
  }

  const Series& series() const { return job.recurrence.series[job.first_series + index]; }

  PairDouble* coefficients(int32_t track, int32_t chunk) const {
    return job.coefficients.of<double>(series(), first_track + track) + int64_t{chunk} * kChunkSteps;
  }

  template <class T>
  HEALFFT_HD NodeValues<T, double> values(int32_t track) const {
    return {job, index, series(), first_track + track};
  }
};

}  // namespace healfft::core
