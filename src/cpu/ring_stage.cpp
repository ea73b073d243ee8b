#include "src/cpu/ring_stage.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/base/parallel.hpp"
#include "src/base/workspace.hpp"
#include "src/cpu/fft.hpp"
#include "src/grid/xy_buffer.hpp"

namespace healfft::core {
namespace {

class CpuRingStage final : public RingStage {
 public:
  CpuRingStage(const RingStageInputs& inputs, const Cores& cores)
      : cores_(cores),
        xy_buffer_(inputs, Zone::kWhole),
        plan_(plan_ring_groups(inputs, Precision::kDouble, {}, FilterStorage::kFolded)),
        tables_(plan_.tables<double>()) {
    for (const RingGroup& group : plan_.groups) line_length_ = std::max<size_t>(line_length_, group.length);
    line_length_ = round_up(line_length_, kAlignment / sizeof(ComplexDouble));

    for (const RingGroup& group : plan_.groups) {
      group_of_ring_.insert(group_of_ring_.end(), group.rings, ffts_.size());
      ffts_.emplace_back(group.length);
    }
    transform_filters();
  }

  size_t scratch_bytes(int32_t fields) const override {
    return xy_buffer_.scratch_bytes(fields) + sizeof(ComplexDouble) * 2 * line_length_ * cores_.threads;
  }

  void forward(healfft_stream stream, const RingJob& given, std::byte* scratch) const override {
    const RingJob job = xy_buffer_.redirect(given, scratch);
    xy_buffer_.read(stream, given.maps, job);
    for_each_ring(job, scratch, [&](const FftRing& ring, const FftPair& ffts, int32_t field, ComplexDouble* line) {
      const RingLine<double> in(job, tables_, ring, field, line);
      for (int32_t j = 0; j < ring.padded_length; ++j) in.read_pixels(j);
      const RingLine<double> out(job, tables_, ring, field, transform(ring, ffts, ffts.forward, line));
      for (int32_t q = 0; q < out.bin_pairs(); ++q) out.write_modes(q);
    });
  }

  void inverse(healfft_stream stream, const RingJob& given, std::byte* scratch) const override {
    const RingJob job = xy_buffer_.redirect(given, scratch);
    for_each_ring(job, scratch, [&](const FftRing& ring, const FftPair& ffts, int32_t field, ComplexDouble* line) {
      const RingLine<double> in(job, tables_, ring, field, line);
      for (int32_t q = 0; q < in.bin_pairs(); ++q) in.read_modes(q);
      for (int32_t j = 0; j < ring.padded_length - in.points(); ++j) in.clear_padding(j);
      const RingLine<double> out(job, tables_, ring, field, transform(ring, ffts, ffts.backward, line));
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

  template <class Body>
  void for_each_ring(const RingJob& job, std::byte* scratch, Body body) const {
    const auto rings = static_cast<int64_t>(plan_.rings.size());
    parallel_for(cores_.threads, rings * job.fields, [&](int64_t task, int32_t thread) {
      // Longest first, so that short rings fill the gaps at the end.
      const int64_t ring = rings - 1 - task / job.fields;
      ComplexDouble* line = reinterpret_cast<ComplexDouble*>(scratch) + 2 * line_length_ * thread;
      run_simd_up_to_4(cores_.simd_width, [&](auto /*simd*/) {
        body(plan_.rings[ring], ffts_[group_of_ring_[ring]], static_cast<int32_t>(task % job.fields), line);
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
};

}  // namespace

std::unique_ptr<RingStage> make_cpu_ring_stage(const RingStageInputs& inputs, const Cores& cores) {
  return std::make_unique<CpuRingStage>(inputs, cores);
}

}  // namespace healfft::core
