// Spectra, mixtures and Gaussian draws of a number of fields, for the length of a call. Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/transform/views.hpp"

namespace healfft::core {

struct Matrices;

class CorrelatedFields {
 public:
  static constexpr ItemShape kKeyShape{1, 3};

  CorrelatedFields(const Plan& plan, const Kernels<SpectrumKernel>& kernels, int32_t count)
      : plan_(plan), kernels_(kernels), count_(count) {}

  ItemShape alm_shape() const;
  ItemShape matrix_shape() const { return {count_, int64_t{count_} * (plan_.spec().lmax + 1)}; }

  void measure_spectra(healfft_stream stream, const void* alm, const void* other, double* spectra,
                       const healfft_call& call) const;
  void measure_spectra_adjoint(healfft_stream stream, const double* spectra, const void* other, void* alm,
                               const healfft_call& call) const;
  void mix(healfft_stream stream, bool is_adjoint, const double* matrices, const void* in, void* out,
           const healfft_call& call) const;
  void factor(healfft_stream stream, const double* covariance, double* factors, int32_t* status,
              const healfft_call& call) const;
  // Without `keys`, the options give them.
  void draw_units(healfft_stream stream, const uint32_t* keys, const healfft_synalm_options& options, void* alm,
                  const healfft_call& call) const;
  size_t draw_workspace_bytes(const healfft_call& call, const healfft_synalm_options& options) const;
  void draw(healfft_stream stream, const double* covariance, void* alm, const healfft_call& call,
            const healfft_synalm_options& options, int32_t* status) const;

 private:
  // A batch that is not `per_item` has one item, which all share.
  AlmView view_of(const Batch& batch, bool per_item = true) const;
  Matrices matrices_of(const Batch& batch, bool per_item = true) const;
  void run_mix(healfft_stream stream, const AlmView& from, const AlmView& to, const Matrices& matrices, int64_t batch,
               bool is_lower, bool divides) const;

  const Plan& plan_;
  const Kernels<SpectrumKernel>& kernels_;
  int32_t count_;
};

}  // namespace healfft::core
