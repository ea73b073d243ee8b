#include "src/cpu/ring_stage.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/base/parallel.hpp"
#include "src/base/workspace.hpp"
#include "src/cpu/fft.hpp"
#include "src/cpu/plain_ring.hpp"
#include "src/grid/xy_buffer.hpp"

namespace healfft::core {
namespace {

bool has_plain_pixels(const RingJob& job, const FftRing& ring) {
  return ring.chirp_length == 0 && ring.ring.length % 2 == 0 && job.maps.is_plain() &&
         !job.maps.fields.array.accumulate;
}

bool has_plain_modes(const RingJob& job, const FftRing& ring) {
  return ring.chirp_length == 0 && ring.ring.is_simple() && !job.modes.is_by_column() &&
         job.modes.orders.order_of_column == nullptr && !job.modes.fields.array.accumulate;
}

// Calls body with a pointer to the first of them, of their own type.
template <class Body>
void with_pixels(const RingJob& job, const FftRing& ring, int32_t field, Body body) {
  const RealArray map = job.maps.fields[field];
  map.is_float() ? body(map.at<float>(ring.ring.first_pixel)) : body(map.at<double>(ring.ring.first_pixel));
}

class CpuRingStage final : public RingStage {
 public:
  CpuRingStage(const RingStageInputs& inputs, const Cores& cores)
      : cores_(cores),
        xy_buffer_(inputs, Zone::kWhole),
        plan_(plan_ring_groups(inputs, Precision::kDouble, {}, FilterStorage::kFolded)),
        tables_(plan_.tables<double>()) {
    for (const RingGroup& group : plan_.groups) line_length_ = std::max<size_t>(line_length_, group.length + 1);
    line_length_ = round_up(line_length_, kAlignment / sizeof(ComplexDouble));

    for (const RingGroup& group : plan_.groups) {
      group_of_ring_.insert(group_of_ring_.end(), group.rings, ffts_.size());
      ffts_.emplace_back(group.length);
    }
    transform_filters();
    bundle_rings();
  }

  size_t scratch_bytes(int32_t fields) const override {
    return xy_buffer_.scratch_bytes(fields) + sizeof(ComplexDouble) * 2 * line_length_ * cores_.threads;
  }

  void forward(healfft_stream stream, const RingJob& given, std::byte* scratch) const override {
    const RingJob job = xy_buffer_.redirect(given, scratch);
    xy_buffer_.read(stream, given.maps, job);
    for_each_ring(job, scratch, [&](const FftRing& ring, const FftPair& ffts, int32_t field, ComplexDouble* line) {
      if (has_plain_pixels(job, ring)) {
        with_pixels(job, ring, field, [&](const auto* pixels) {
          std::copy_n(pixels, ring.ring.length, reinterpret_cast<double*>(line));
        });
      } else {
        const RingLine<double> in(job, tables_, ring, field, line);
        for (int32_t j = 0; j < ring.padded_length; ++j) in.read_pixels(j);
      }
      ComplexDouble* spectrum = transform(ring, ffts, ffts.forward, line);
      if (has_plain_modes(job, ring)) {
        return with_modes(job, ring, field, [&](const auto& plain) { plain.write_modes(spectrum, line); });
      }
      const RingLine<double> out(job, tables_, ring, field, spectrum);
      for (int32_t q = 0; q < out.bin_pairs(); ++q) out.write_modes(q);
    });
  }

  void inverse(healfft_stream stream, const RingJob& given, std::byte* scratch) const override {
    const RingJob job = xy_buffer_.redirect(given, scratch);
    for_each_ring(job, scratch, [&](const FftRing& ring, const FftPair& ffts, int32_t field, ComplexDouble* line) {
      if (has_plain_modes(job, ring)) {
        with_modes(job, ring, field, [&](const auto& plain) { plain.read_modes(line + line_length_, line); });
      } else {
        const RingLine<double> in(job, tables_, ring, field, line);
        for (int32_t q = 0; q < in.bin_pairs(); ++q) in.read_modes(q);
        for (int32_t j = 0; j < ring.padded_length - in.points(); ++j) in.clear_padding(j);
      }
      ComplexDouble* values = transform(ring, ffts, ffts.backward, line);
      if (has_plain_pixels(job, ring)) {
        return with_pixels(job, ring, field, [&]<class T>(T* pixels) {
          std::transform(reinterpret_cast<const double*>(values),
                         reinterpret_cast<const double*>(values) + ring.ring.length, pixels,
                         [](double value) { return static_cast<T>(value); });
        });
      }
      const RingLine<double> out(job, tables_, ring, field, values);
      for (int32_t j = 0; j < out.points(); ++j) out.write_pixels(j);
    });
    xy_buffer_.write(stream, job, given.maps);
  }

  void describe(Paths& paths) const override { plan_.describe(paths); }

 private:
  // Each is even, so half of it is stored, before and after.
  void transform_filters() {
    std::vector<std::pair<size_t, int64_t>> filters;  // the group, and the place in it
    for (size_t group = 0; group < plan_.groups.size(); ++group) {
      for (int64_t i = 0; i < plan_.groups[group].filters; ++i) filters.emplace_back(group, i);
    }
    const int32_t threads = std::min<int64_t>(usable_threads(cores_.threads), std::ssize(filters));
    std::vector<std::byte> memory(sizeof(ComplexDouble) * 2 * line_length_ * threads + kAlignment);
    auto* const lines = Carver(memory.data()).take<ComplexDouble>(2 * line_length_ * threads);
    parallel_for(threads, std::ssize(filters), [&](int64_t task, int32_t thread) {
      const auto [group, place] = filters[task];
      const int32_t length = plan_.groups[group].length;
      ComplexDouble* filter = tables_.filters + plan_.groups[group].first_filter + place * (length / 2 + 1);
      ComplexDouble* line = lines + 2 * line_length_ * thread;
      for (int32_t j = 0; j < length; ++j) line[j] = filter[std::min(j, length - j)];
      ffts_[group].forward(line, line + line_length_);
      std::copy_n(line + line_length_, length / 2 + 1, filter);
    });
  }

  // A task takes several short rings of one field, which are neighbours in memory.
  void bundle_rings() {
    constexpr int32_t kLeastPoints = 1024;
    int32_t points = kLeastPoints;
    for (size_t ring = 0; ring < plan_.rings.size(); ++ring) {
      if (points >= kLeastPoints) {
        bundle_starts_.push_back(ring);
        points = 0;
      }
      points += plan_.rings[ring].padded_length;
    }
    bundle_starts_.push_back(plan_.rings.size());
  }

  template <class Body>
  void with_modes(const RingJob& job, const FftRing& ring, int32_t field, Body body) const {
    job.modes.fields.array.is_float() ? body(PlainRing<float>(job, tables_, ring, field))
                                      : body(PlainRing<double>(job, tables_, ring, field));
  }

  template <class Body>
  void for_each_ring(const RingJob& job, std::byte* scratch, Body body) const {
    const int64_t bundles = std::ssize(bundle_starts_) - 1;
    parallel_for(cores_.threads, bundles * job.fields, [&](int64_t task, int32_t thread) {
      // Longest first, so that short rings fill the gaps at the end.
      const int64_t bundle = bundles - 1 - task / job.fields;
      const auto field = static_cast<int32_t>(task % job.fields);
      ComplexDouble* line = reinterpret_cast<ComplexDouble*>(scratch) + 2 * line_length_ * thread;
      run_simd_up_to_4(cores_.simd_width, [&](auto /*simd*/) {
        for (size_t ring = bundle_starts_[bundle]; ring < bundle_starts_[bundle + 1]; ++ring) {
          body(plan_.rings[ring], ffts_[group_of_ring_[ring]], field, line);
        }
      });
    });
  }

  // Applies `direct`, or the ring's convolution if it has one. Returns where the result is.
  ComplexDouble* transform(const FftRing& ring, const FftPair& ffts, const Fft& direct, ComplexDouble* line) const {
    ComplexDouble* spectrum = line + line_length_;
    if (ring.chirp_length == 0) {
      direct(line, spectrum);
      return spectrum;
    }
    ffts.forward(line, spectrum);
    const ComplexDouble* filter = tables_.filters + ring.filter;
    const int32_t half = ring.padded_length / 2;
    for (int32_t j = 0; j < half; ++j) spectrum[j] = spectrum[j] * filter[j];
    for (int32_t j = 0; j < half; ++j) spectrum[half + j] = spectrum[half + j] * filter[half - j];
    ffts.backward(spectrum, line);
    return line;
  }

  Cores cores_;
  XyBuffer xy_buffer_;
  RingGroups plan_;
  RingTables<double> tables_;
  size_t line_length_ = 0;
  std::vector<FftPair> ffts_;  // of each group
  std::vector<size_t> group_of_ring_;
  std::vector<size_t> bundle_starts_;  // and the end of the last
};

}  // namespace

std::unique_ptr<RingStage> make_cpu_ring_stage(const RingStageInputs& inputs, const Cores& cores) {
  return std::make_unique<CpuRingStage>(inputs, cores);
}

}  // namespace healfft::core
