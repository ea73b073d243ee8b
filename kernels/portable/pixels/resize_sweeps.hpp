// A change of nside: out = factor times the mean of the pixels that it covers, or times the one that covers it.
// On a face, the pixel (x, y) covers those from (ratio x, ratio y) of a map with ratio times the nside.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/grid/map_view.hpp"
#include "kernels/portable/pixels/point_list.hpp"
#include "kernels/portable/pixels/real_fields.hpp"
#include "kernels/portable/points/placing_sweeps.hpp"

namespace healfft::core {

struct Resizing {
  struct Tally {
    double sum;
    int64_t seen;

    HEALFFT_HD Tally operator+(Tally other) const { return {sum + other.sum, seen + other.seen}; }
  };

  PixelNumbers from;
  PixelNumbers to;
  int32_t ratio;  // of the greater nside to the lesser
  int32_t missing;
  double factor;
  RealFields in;
  RealFields out;
  int32_t fields;

  HEALFFT_HD double covered(RealArray map, FacePixel coarse, int32_t x, int32_t y) const {
    return map.load(from.number(FacePixel{coarse.face, coarse.x * ratio + x, coarse.y * ratio + y}) * in.step);
  }

  // As in healpy, a value that is not finite counts as missing, but still makes a mean NaN.
  HEALFFT_HD Tally tally(double value) const {
    if (missing == HEALFFT_MISSING_NONE) return {value, 1};
    if (!std::isfinite(value)) return {kNotANumber, 0};
    return is_unseen(value) ? Tally{0, 0} : Tally{value, 1};
  }

  HEALFFT_HD double mean(Tally all) const {
    const int64_t needed = missing == HEALFFT_MISSING_SPREADS ? ratio * ratio : 1;
    return all.seen < needed ? HEALFFT_UNSEEN : all.sum / static_cast<double>(all.seen) * factor;
  }
};

// For any increase of nside, and a small decrease. A team owns a run of a field of `out`, and a lane a pixel at a time.
struct ResizeByLanes {
  static constexpr int32_t kLargestRatio = 8;

  Resizing job;

  Tasks tasks() const { return {PointTasks{job.to.count()}.tasks().count, job.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const RealArray in = job.in[field];
    const RealArray out = job.out[field];
    PointTasks{job.to.count()}.for_each(team, task, [&](int64_t pixel) {
      const FacePixel at = job.to.on_face(pixel);
      out.store(pixel * job.out.step, job.to.nside < job.from.nside ? mean(in, at) : copy(in, at));
    });
  }

 private:
  HEALFFT_HD double mean(RealArray in, FacePixel at) const {
    Resizing::Tally all{};
    for (int32_t y = 0; y < job.ratio; ++y) {
      for (int32_t x = 0; x < job.ratio; ++x) all = all + job.tally(job.covered(in, at, x, y));
    }
    return job.mean(all);
  }

  HEALFFT_HD double copy(RealArray in, FacePixel at) const {
    const double value = in.load(job.from.number(FacePixel{at.face, at.x / job.ratio, at.y / job.ratio}) * job.in.step);
    return job.missing != HEALFFT_MISSING_NONE && is_unseen(value) ? value : value * job.factor;
  }
};

// For a large decrease. A team owns one pixel of `out`, and a lane every 32nd of kTallies partial sums.
struct ResizeByTeams {
  static constexpr int32_t kTallies = 256;

  Resizing job;

  Tasks tasks() const { return {static_cast<int32_t>(job.to.count()), job.fields, kTallies * sizeof(Resizing::Tally)}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t pixel, int32_t field) const {
    auto* tallies = reinterpret_cast<Resizing::Tally*>(team.scratch);
    const RealArray in = job.in[field];
    const FacePixel at = job.to.on_face(pixel);
    const int32_t covered = job.ratio * job.ratio;
    team.for_each(kTallies, [&](int32_t i) { tallies[i] = {}; });
    for (int32_t first = 0; first < covered; first += kTallies) {
      const auto load = [&](int32_t i) {
        const int32_t row = (first + i) / job.ratio;
        const int32_t x = first + i - row * job.ratio;
        // Neighbours in a ring lie on a diagonal.
        const int32_t y = job.from.order.is_by_ring() ? row - x : row;
        return job.covered(in, at, x, y < 0 ? y + job.ratio : y);
      };
      team.template gather<kTallies>(lesser(int32_t{kTallies}, covered - first), load,
                                     [&](int32_t i, double value) { tallies[i] = tallies[i] + job.tally(value); });
    }
    for (int32_t half = kTallies / 2; half > 0; half /= 2) {
      team.for_each(half, [&](int32_t i) { tallies[i] = tallies[i] + tallies[i + half]; });
    }
    team.for_each(1, [&](int32_t /*i*/) { job.out[field].store(int64_t{pixel} * job.out.step, job.mean(tallies[0])); });
  }
};

}  // namespace healfft::core
