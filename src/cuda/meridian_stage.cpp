#include "src/cuda/meridian_stage.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <vector>

#include "kernels/grid/meridian_filter.hpp"
#include "kernels/grid/meridian_half_steps.hpp"
#include "kernels/grid/shared_fft.hpp"
#include "kernels/portable/grid/kernel_set.hpp"
#include "src/base/workspace.hpp"
#include "src/cuda/fft_batch.hpp"
#include "src/cuda/light_kernels.hpp"

namespace healfft::core {
namespace {

constexpr uint32_t kWarpLength = 32 * kFftPoints;

// The length of a convolution in shared memory with at least that many entries, if there is room for one.
template <class T>
std::optional<int32_t> on_chip_length(int32_t entries, const Tuning& tuning, const Context& context) {
  const auto length = static_cast<int32_t>(std::bit_ceil(std::max<uint32_t>(entries, kWarpLength)));
  const size_t shared_bytes = context.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const bool fits = length <= tuning.longest_on_chip.value_or(kLongestOnChip) &&
                    shared_fft_size(length) * sizeof(Complex<T>) <= shared_bytes;
  return fits ? std::optional(length) : std::nullopt;
}

template <class T>
Complex<T>* upload_taps(const std::vector<Complex<T>>& taps, Backend& backend) {
  auto* uploaded = backend.allocate<Complex<T>>(taps.size());
  backend.copy_and_wait(backend.planning_stream(), uploaded, taps.data(), taps.size() * sizeof(Complex<T>));
  return uploaded;
}

// One kernel from modes to modes.
template <class T>
class HalfStepMeridianStage final : public MeridianStage {
 public:
  HalfStepMeridianStage(const MeridianStageInputs& inputs, const MeridianFilter& filter, int32_t length,
                        const Context& context)
      : MeridianStage(inputs) {
    Backend& backend = inputs.backend;
    const int32_t points = inputs.meridian.points;
    const int32_t shared_bytes = context.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    check(load_half_steps<T>(shared_bytes), "load the meridian kernel");
    Complex<T>* weights = upload_taps(filter.taps<T>(points), backend);
    Complex<T>* half_step = upload_taps(filter.half_step_taps<T>(length), backend);
    tables_ = {length, backend.upload(on_chip_twiddles<T>(length)), half_step, weights};
    transform_table(backend, context, kPrecisionOf<T>, weights, points, 1);
    check(transform_on_chip_filters(backend.planning_stream(), shared_bytes, tables_.twiddles, half_step, length, 1),
          "launch a filter");
  }

  size_t scratch_bytes(int32_t /*fields*/) const override { return 0; }

  void apply(healfft_stream stream, const ModeView& from, const ModeView& to, int32_t fields,
             std::byte* /*scratch*/) const override {
    check(launch_half_steps(stream, tables_, lines_in(from, fields), lines_in(to, fields)), "launch a meridian filter");
  }

  void describe(Paths& paths) const override {
    MeridianStage::describe(paths);
    paths.interpolates_on_chip = true;
  }

 private:
  HalfStepTables<T> tables_;
};

template <class T>
class CufftMeridianStage final : public SlabbedMeridianStage {
 public:
  CufftMeridianStage(const MeridianStageInputs& inputs, const Context& context)
      : SlabbedMeridianStage(
            inputs, std::make_unique<CudaKernels<MeridianKernel>>(inputs.backend.planning_stream(), inputs.spec)) {
    plan_filter(inputs, context);
    for (const int32_t count : slab_sizes()) {
      around_.try_emplace(count, context, kPrecisionOf<T>, tables_.spectrum.points, count);
      if (!is_on_chip())
        padded_.try_emplace(count, context, kPrecisionOf<T>, tables_.spectrum.padded_length, 2 * count);
    }
  }

  void describe(Paths& paths) const override {
    MeridianStage::describe(paths);
    paths.interpolates_on_chip = is_on_chip();
  }

 private:
  struct Scratch {
    Complex<T>* padded;
    void* work;
  };

  bool is_on_chip() const { return tables_.twiddles != nullptr; }

  void plan_filter(const MeridianStageInputs& inputs, const Context& context) {
    Backend& backend = inputs.backend;
    cudaStream_t stream = backend.planning_stream();
    const int32_t shared_bytes = context.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    check(load_meridian_filter<T>(shared_bytes), "load the meridian kernels");
    const MeridianFilter filter(inputs.meridian, inputs.spec.lmax);
    const std::optional<int32_t> on_chip = on_chip_length<T>(filter.least_length(), inputs.spec.tuning, context);
    const int32_t length = on_chip.value_or(filter.smooth_length());
    if (on_chip) tables_.twiddles = backend.upload(on_chip_twiddles<T>(length));
    tables_.spectrum = filter.upload_spectrum<T>(length, backend);
    Complex<T>* taps = upload_taps(filter.taps<T>(length), backend);
    tables_.filter = taps;
    if (is_on_chip()) {
      check(transform_on_chip_filters(stream, shared_bytes, tables_.twiddles, taps, length, 1), "launch a filter");
    } else {
      transform_table(backend, context, kPrecisionOf<T>, taps, length, 1);
    }
  }

  Scratch carve(int32_t count, Carver& carver) const {
    if (is_on_chip()) return {nullptr, carver.take(around_.at(count).work_bytes())};
    auto* padded = carver.take<Complex<T>>(size_t{2} * count * tables_.spectrum.padded_length);
    return {padded, carver.take(std::max(around_.at(count).work_bytes(), padded_.at(count).work_bytes()))};
  }

  size_t filter_bytes(int32_t count) const override {
    Carver carver;
    carve(count, carver);
    return carver.bytes();
  }

  void filter(healfft_stream stream, void* lines, int32_t count, std::byte* scratch) const override {
    Carver carver(scratch);
    const auto [padded, work] = carve(count, carver);
    MeridianLines<T> batch = tables_;
    batch.count = count;
    batch.lines = static_cast<Complex<T>*>(lines);
    batch.padded = padded;
    const auto run = [&](FilterStep step) {
      check(launch_filter_step(stream, step, batch), "launch a meridian filter");
    };
    around_.at(count).run(stream, lines, lines, CUFFT_FORWARD, work);
    if (is_on_chip()) {
      run(FilterStep::kWholeOnChip);
    } else {
      run(FilterStep::kPad);
      padded_.at(count).run(stream, padded, padded, CUFFT_FORWARD, work);
      run(FilterStep::kMultiply);
      padded_.at(count).run(stream, padded, padded, CUFFT_INVERSE, work);
      run(FilterStep::kUnpad);
    }
    around_.at(count).run(stream, lines, lines, CUFFT_INVERSE, work);
  }

  MeridianLines<T> tables_;
  std::map<int32_t, FftBatch> around_;  // by the number of lines, like the next
  std::map<int32_t, FftBatch> padded_;
};

template <class T>
std::unique_ptr<MeridianStage> make_stage(const MeridianStageInputs& inputs, const Context& context) {
  const MeridianFilter filter(inputs.meridian, inputs.spec.lmax);
  const auto points = static_cast<uint32_t>(inputs.meridian.points);
  const bool is_cyclic = std::has_single_bit(points) && points >= kWarpLength;
  const std::optional<int32_t> length = on_chip_length<T>(is_cyclic ? points : 2 * points, inputs.spec.tuning, context);
  if (length && filter.keeps_every_frequency()) {
    return std::make_unique<HalfStepMeridianStage<T>>(inputs, filter, *length, context);
  }
  return std::make_unique<CufftMeridianStage<T>>(inputs, context);
}

}  // namespace

std::unique_ptr<MeridianStage> make_cuda_meridian_stage(const MeridianStageInputs& inputs, const Context& context) {
  return inputs.spec.precision == Precision::kFloat ? make_stage<float>(inputs, context)
                                                    : make_stage<double>(inputs, context);
}

}  // namespace healfft::core
