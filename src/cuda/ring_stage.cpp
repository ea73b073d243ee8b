#include "src/cuda/ring_stage.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "kernels/grid/cap_rings.hpp"
#include "kernels/grid/ring_shift.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "src/base/workspace.hpp"
#include "src/cuda/fft_batch.hpp"
#include "src/cuda/status.hpp"
#include "src/grid/xy_buffer.hpp"

namespace healfft::core {
namespace {

// Small belts go to cuFFT several fields at a time, which saves launches but costs a copy.
constexpr size_t kLargestSharedBelt = 12 * kMebibyte;
constexpr size_t kLargestBatch = 256 * kMebibyte;

template <class T>
OnChipLengths on_chip_lengths(const Context& context, const RingStageInputs& inputs) {
  OnChipLengths lengths{kShortestOnChip, inputs.spec.tuning.longest_on_chip.value_or(kLongestOnChip)};
  const size_t limit = context.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  while (cap_line_size(lengths.longest) * sizeof(Complex<T>) > limit) lengths.longest /= 2;
  // A longer padding brings more threads, which short rings need when they have many modes.
  constexpr int32_t kModesPerPoint = 8;
  constexpr int32_t kWarpLength = 32 * kFftPoints;
  const Ring& shortest = *std::ranges::min_element(inputs.geometry.rings(), {}, &Ring::length);
  const auto wanted = static_cast<int32_t>(std::bit_floor(static_cast<uint32_t>(shortest.columns / kModesPerPoint)));
  lengths.shortest = std::max(lengths.shortest, std::min({wanted, kWarpLength, lengths.longest}));
  return lengths;
}

template <class T>
class CudaRingStage final : public RingStage {
 public:
  CudaRingStage(const RingStageInputs& inputs, const Context& context)
      : plan_(plan_ring_groups(inputs, kPrecisionOf<T>, on_chip_lengths<T>(context, inputs))),
        xy_buffer_(inputs, Zone::kCaps) {
    for (const GroupKind kind : {GroupKind::kHalvedOnChip, GroupKind::kOnChip})
      plan_caps(inputs.backend, context, kind);
    for (const RingGroup& group : plan_.groups) {
      if (!group.is_on_chip()) plan_batches(inputs, context, group);
    }
  }

  size_t scratch_bytes(int32_t fields) const override {
    size_t most = 0;
    for (const BatchedGroup& batched : batched_) {
      for (const auto& [count, fft] : batched.ffts) {
        Carver carver;
        carve(batched.group, count, fft, carver);
        if (count <= fields) most = std::max(most, carver.bytes());
      }
    }
    return xy_buffer_.scratch_bytes(fields) + most;
  }

  void forward(healfft_stream stream, const RingJob& given, std::byte* scratch) const override {
    const RingJob job = xy_buffer_.redirect(given, scratch);
    xy_buffer_.read(stream, given.maps, job);
    for_each_batch(job, scratch, [&](const Run& run) {
      const void* pixels = pixels_in_place(run);
      if (pixels == nullptr) read_pixels(stream, given.maps, run);
      if (run.group.kind == GroupKind::kChirp) {
        convolve(stream, run);
      } else {
        run.fft.run(stream, pixels == nullptr ? run.batch.lines : pixels, run.batch.lines, CUFFT_FORWARD, run.work);
      }
      move(stream, LineMove::kWriteModes, run);
    });
    for (const CapPlan<T>& caps : caps_) check(launch_cap_rings(stream, caps, job, true), "launch the cap rings");
  }

  void inverse(healfft_stream stream, const RingJob& given, std::byte* scratch) const override {
    const RingJob job = xy_buffer_.redirect(given, scratch);
    for_each_batch(job, scratch, [&](const Run& run) {
      void* pixels = pixels_in_place(run);
      move(stream, LineMove::kReadModes, run);
      if (run.group.kind == GroupKind::kChirp) {
        convolve(stream, run);
      } else {
        run.fft.run(stream, run.batch.lines, pixels == nullptr ? run.batch.lines : pixels, CUFFT_INVERSE, run.work);
      }
      if (pixels == nullptr) write_pixels(stream, run, given.maps);
    });
    for (const CapPlan<T>& caps : caps_) check(launch_cap_rings(stream, caps, job, false), "launch the cap rings");
    xy_buffer_.write(stream, job, given.maps);
  }

  void describe(Paths& paths) const override { plan_.describe(paths); }

 private:
  // cuFFT fixes the batch count when it plans, so a group has a plan for each of a few numbers of fields.
  struct BatchedGroup {
    RingGroup group;
    std::map<int32_t, FftBatch, std::greater<>> ffts;
  };

  struct Run {
    const RingGroup& group;
    const FftBatch& fft;
    LineBatch<T> batch;
    void* work;
  };

  void plan_caps(Backend& backend, const Context& context, GroupKind kind) {
    auto groups = plan_.groups;
    std::erase_if(groups, [&](const RingGroup& group) { return group.kind != kind; });
    if (groups.empty()) return;
    const int32_t shared_bytes = context.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    CapPlan<T>& caps = caps_.emplace_back();
    caps.tables = plan_.tables<T>();
    caps.rings = plan_.device_rings;
    caps.twiddles = backend.upload(on_chip_twiddles<T>(groups.back().length));
    caps.halved = kind == GroupKind::kHalvedOnChip;
    check(load_cap_kernels(caps, shared_bytes), "load the cap kernels");
    for (const RingGroup& group : groups) {
      caps.groups[caps.group_count++] = {group.length, fft_threads(group.length), group.first_ring, group.rings};
      check(transform_on_chip_filters(backend.planning_stream(), shared_bytes, caps.twiddles,
                                      caps.tables.filters + group.first_filter, group.length, group.filters),
            "launch the cap filters");
    }
  }

  void plan_batches(const RingStageInputs& inputs, const Context& context, const RingGroup& group) {
    const PlanSpec& spec = inputs.spec;
    const Backend& backend = inputs.backend;
    check(load_line_kernels<T>(group.is_simple), "load the ring kernels");
    std::set<int64_t> counts{1};
    const size_t field_bytes = sizeof(Complex<T>) * group.rings * group.length;
    if (inputs.geometry.grid().is_belt_length(plan_.rings[group.first_ring].ring.length) &&
        field_bytes <= kLargestSharedBelt) {
      counts.insert({8, 64, std::min<int64_t>(spec.batch_hint, kMaxFields / 3) * spec.real_fields()});
    }
    BatchedGroup& batched = batched_.emplace_back(BatchedGroup{group, {}});
    for (const int64_t count : counts) {
      if (count > 1 && count * field_bytes > kLargestBatch) continue;
      batched.ffts.try_emplace(static_cast<int32_t>(count), context, spec.precision, group.length, count * group.rings);
    }
    if (group.filters == 0) return;

    transform_table(backend, context, spec.precision, plan_.tables<T>().filters + group.first_filter, group.length,
                    group.filters);
  }

  static std::pair<Complex<T>*, void*> carve(const RingGroup& group, int32_t fields, const FftBatch& fft,
                                             Carver& carver) {
    auto* lines = carver.take<Complex<T>>(static_cast<size_t>(fields) * group.rings * group.length);
    return {lines, carver.take(fft.work_bytes())};
  }

  template <class Visit>
  void for_each_batch(const RingJob& job, std::byte* scratch, Visit visit) const {
    for (const BatchedGroup& batched : batched_) {
      const RingGroup& group = batched.group;
      for (int32_t first = 0; first < job.fields;) {
        const auto& [fields, fft] = *batched.ffts.lower_bound(job.fields - first);
        Carver carver(scratch);
        const auto [lines, work] = carve(group, fields, fft, carver);
        visit(Run{group,
                  fft,
                  {job, plan_.tables<T>(), plan_.device_rings + group.first_ring, group.rings, group.length, first,
                   fields, lines, group.kind == GroupKind::kDirect, group.is_simple},
                  work});
        first += fields;
      }
    }
  }

  // The caller's own pixels, if cuFFT can use them as its array; else null.
  void* pixels_in_place(const Run& run) const {
    if (xy_buffer_.leaves_out(run.group)) return nullptr;
    const MapView& maps = run.batch.job.maps;
    const bool suitable =
        run.group.kind == GroupKind::kDirect && run.group.contiguous &&
        (run.batch.fields == 1 || maps.fields.are_packed(int64_t{2} * run.group.rings * run.group.length)) &&
        maps.is_plain() && !maps.fields.array.accumulate;
    void* pixels = (maps.fields[run.batch.first_field] + plan_.rings[run.group.first_ring].ring.first_pixel).data;
    return suitable && reinterpret_cast<uintptr_t>(pixels) % sizeof(Complex<T>) == 0 ? pixels : nullptr;
  }

  void read_pixels(cudaStream_t stream, const MapView& given, const Run& run) const {
    if (!xy_buffer_.leaves_out(run.group)) return move(stream, LineMove::kReadPixels, run);
    xy_buffer_.read_belt(stream, {given, run.batch.first_field}, run.batch.fields, run.batch.lines);
  }

  void write_pixels(cudaStream_t stream, const Run& run, const MapView& given) const {
    if (!xy_buffer_.leaves_out(run.group)) return move(stream, LineMove::kWritePixels, run);
    xy_buffer_.write_belt(stream, run.batch.lines, {given, run.batch.first_field}, run.batch.fields);
  }

  static void move(cudaStream_t stream, LineMove kind, const Run& run) {
    check(launch_line_move(stream, kind, run.batch), "launch a ring shift");
  }

  static void convolve(cudaStream_t stream, const Run& run) {
    run.fft.run(stream, run.batch.lines, run.batch.lines, CUFFT_FORWARD, run.work);
    move(stream, LineMove::kFilter, run);
    run.fft.run(stream, run.batch.lines, run.batch.lines, CUFFT_INVERSE, run.work);
  }

  RingGroups plan_;
  XyBuffer xy_buffer_;
  std::vector<CapPlan<T>> caps_;
  std::deque<BatchedGroup> batched_;
};

}  // namespace

std::unique_ptr<RingStage> make_cuda_ring_stage(const RingStageInputs& inputs, const Context& context) {
  if (inputs.spec.precision == Precision::kFloat) return std::make_unique<CudaRingStage<float>>(inputs, context);
  return std::make_unique<CudaRingStage<double>>(inputs, context);
}

}  // namespace healfft::core
