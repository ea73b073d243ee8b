// Spectra, filters, beams, ladders and Gaussian draws. Arguments have been checked.
#pragma once

#include <array>
#include <cstdint>

#include "src/spectra/correlated_fields.hpp"
#include "src/transform/plan.hpp"

namespace healfft::core {

class CoefficientOperations {
 public:
  static constexpr const char* kNeeds = "a plan with coefficients";
  static bool suits(const PlanSpec& spec) { return spec.has(ArrayKind::kCoefficients); }

  explicit CoefficientOperations(Plan& plan) : plan_(plan), kernels_(plan.load(&KernelLoader::load_spectrum_kernels)) {}

  void measure_spectra(healfft_stream stream, const void* alm, const void* other, double* cl,
                       const healfft_call& call) const;
  void filter(healfft_stream stream, const void* in, const double* fl, void* out, const healfft_call& call) const;
  void apply_laplacian(healfft_stream stream, int32_t power, const void* in, void* out, const healfft_call& call) const;
  // Of the plan's coefficients, had they this layout.
  ItemShape shape_in(const AlmLayout& layout) const;
  void resize(healfft_stream stream, const AlmLayout& in_layout, const void* in, void* out,
              const healfft_call& call) const;
  void fill_gaussian_beam(healfft_stream stream, double fwhm, double* beam, const healfft_call& call) const;
  void draw(healfft_stream stream, const double* cl, void* alm, const healfft_call& call,
            const healfft_synalm_options& options, int32_t* status) const;
  void shift_spin(healfft_stream stream, int32_t shift, const void* in, void* out, const healfft_call& call) const;
  void turn_at_rate(healfft_stream stream, const std::array<double, 3>& velocity, const void* in, void* out,
                    const healfft_call& call) const;

  // The plan's coefficients have one component.
  CorrelatedFields correlated_fields(int32_t count) const { return {plan_, *kernels_, count}; }

 private:
  const Plan& plan_;
  LoadedKernels<SpectrumKernel> kernels_;
};

}  // namespace healfft::core
