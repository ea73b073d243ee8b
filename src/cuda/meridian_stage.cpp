#include "src/cuda/meridian_stage.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "kernels/grid/meridian_filter.hpp"
#include "kernels/grid/shared_fft.hpp"
#include "kernels/portable/grid/kernel_set.hpp"
#include "src/base/workspace.hpp"
#include "src/cuda/fft_batch.hpp"
#include "src/cuda/light_kernels.hpp"

namespace healfft::core {
namespace {

template <class T>
class CudaMeridianStage final : public MeridianStage {
 public:
  CudaMeridianStage(const MeridianStageInputs& inputs, const Context& context)
      : MeridianStage(inputs,
                      std::make_unique<CudaKernels<MeridianKernel>>(inputs.backend.planning_stream(), inputs.spec)) {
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
    constexpr uint32_t kWarpLength = 32 * kFftPoints;
    Backend& backend = inputs.backend;
    cudaStream_t stream = backend.planning_stream();
    const int32_t shared_bytes = context.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    check(load_meridian_filter<T>(shared_bytes), "load the meridian kernels");
    const MeridianFilter filter(inputs.meridian, inputs.spec.lmax);
    auto length = static_cast<int32_t>(std::bit_ceil(std::max<uint32_t>(filter.least_length(), kWarpLength)));
    if (length <= inputs.spec.tuning.longest_on_chip.value_or(kLongestOnChip) &&
        shared_fft_size(length) * sizeof(Complex<T>) <= static_cast<size_t>(shared_bytes)) {
      tables_.twiddles = backend.upload(on_chip_twiddles<T>(length));
    } else {
      length = filter.smooth_length();
    }
    tables_.spectrum = filter.upload_spectrum<T>(length, backend);
    auto* taps = backend.allocate<Complex<T>>(length);
    backend.copy_and_wait(stream, taps, filter.taps<T>(length).data(), length * sizeof(Complex<T>));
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

}  // namespace

std::unique_ptr<MeridianStage> make_cuda_meridian_stage(const MeridianStageInputs& inputs, const Context& context) {
  if (inputs.spec.precision == Precision::kFloat) return std::make_unique<CudaMeridianStage<float>>(inputs, context);
  return std::make_unique<CudaMeridianStage<double>>(inputs, context);
}

}  // namespace healfft::core
