#include "src/cpu/meridian_stage.hpp"

#include <algorithm>
#include <vector>

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/base/workspace.hpp"
#include "src/cpu/fft.hpp"
#include "src/cpu/light_kernels.hpp"

namespace healfft::core {
namespace {

class CpuMeridianStage final : public SlabbedMeridianStage {
 public:
  CpuMeridianStage(const MeridianStageInputs& inputs, const MeridianFilter& filter, const Cores& cores)
      : SlabbedMeridianStage(inputs, std::make_unique<CpuKernels<MeridianKernel>>(cores)),
        cores_(cores),
        precision_(inputs.spec.precision),
        spectrum_(filter.upload_spectrum<double>(filter.smooth_length(), inputs.backend)),
        buffer_length_(
            round_up<size_t>(std::max(spectrum_.points, spectrum_.padded_length), kAlignment / sizeof(ComplexDouble))),
        around_(spectrum_.points),
        padded_(spectrum_.padded_length),
        filter_(padded_.spectrum_of(filter.taps<double>(spectrum_.padded_length))) {}

 private:
  static constexpr size_t kBuffers = 3;

  size_t filter_bytes(int32_t /*count*/) const override {
    return sizeof(ComplexDouble) * kBuffers * buffer_length_ * cores_.threads;
  }

  void filter(healfft_stream /*stream*/, void* lines, int32_t count, std::byte* scratch) const override {
    parallel_for(cores_.threads, count, [&](int64_t line, int32_t thread) {
      run_simd_up_to_4(cores_.simd_width, [&](auto /*simd*/) {
        filter_line(RealArray{lines, precision_} + 2 * line * spectrum_.points,
                    reinterpret_cast<ComplexDouble*>(scratch) + kBuffers * buffer_length_ * thread);
      });
    });
  }

  void filter_line(RealArray line, ComplexDouble* values) const {
    ComplexDouble* spectrum = values + buffer_length_;
    ComplexDouble* product = spectrum + buffer_length_;
    for (int64_t j = 0; j < spectrum_.points; ++j) values[j] = line.load_complex(2 * j);
    around_.forward(values, spectrum);
    for (int32_t parity = 0; parity < 2; ++parity) {
      for (int32_t j = 0; j < spectrum_.padded_length; ++j)
        values[j] = spectrum_.convolution_entry(spectrum, parity, j);
      padded_.forward(values, product);
      for (int32_t j = 0; j < spectrum_.padded_length; ++j) product[j] = filter_[j].re * product[j];
      padded_.backward(product, values);
      for (int32_t i = 0; i < spectrum_.points; ++i) {
        const int32_t q = spectrum_.frequency(i);
        if ((q & 1) == parity) spectrum[i] = spectrum_.spectrum_entry(q, [&](int32_t entry) { return values[entry]; });
      }
    }
    around_.backward(spectrum, values);
    for (int64_t j = 0; j < spectrum_.points; ++j) line.store_complex(2 * j, values[j]);
  }

  Cores cores_;
  Precision precision_;
  MeridianSpectrum<double> spectrum_;
  size_t buffer_length_;
  FftPair around_;
  FftPair padded_;
  std::vector<ComplexDouble> filter_;
};

}  // namespace

std::unique_ptr<MeridianStage> make_cpu_meridian_stage(const MeridianStageInputs& inputs, const Cores& cores) {
  return std::make_unique<CpuMeridianStage>(inputs, MeridianFilter(inputs.meridian, inputs.spec.lmax), cores);
}

}  // namespace healfft::core
