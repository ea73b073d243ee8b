// One complex FFT with FFTW, whose result does not depend on what the host program does with FFTW.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/portable/base/complex.hpp"

struct fftw_plan_s;

namespace healfft::core {

// Out of place, since FFTW would allocate a buffer for each one in place. It destroys its input.
class Fft {
 public:
  enum class Direction { kForward, kBackward };

  Fft(int32_t length, Direction direction);
  // Both arrays are aligned to kAlignment.

  void operator()(ComplexDouble* in, ComplexDouble* out) const;

 private:
  struct Destroy {
    void operator()(fftw_plan_s* plan) const;
  };
  std::unique_ptr<fftw_plan_s, Destroy> plan_;
};

struct FftPair {
  explicit FftPair(int32_t length)
      : forward(length, Fft::Direction::kForward), backward(length, Fft::Direction::kBackward) {}

  // For planning: it allocates.
  std::vector<ComplexDouble> spectrum_of(std::span<const ComplexDouble> values) const;

  Fft forward;
  Fft backward;
};

}  // namespace healfft::core
