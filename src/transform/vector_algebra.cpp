#include "src/transform/vector_algebra.hpp"

#include "kernels/portable/transform/kernel_set.hpp"

namespace healfft::core {

void VectorAlgebra::copy(healfft_stream stream, const AlmViews& from, const AlmViews& to, int32_t items) const {
  const int32_t fields = spec_.real_fields();
  if (fields != 2) kernels_->run_in<CopyCoefficients>(spec_.arithmetic(), stream, from.scalar, to.scalar, items);
  if (fields != 1) kernels_->run_in<CopyCoefficients>(spec_.arithmetic(), stream, from.pair, to.pair, items);
}

void VectorAlgebra::combine(healfft_stream stream, double x_factor, const WeightedVector& x, double y_factor,
                            RealArray y) const {
  with_real(spec_.arithmetic(), [&]<class Real>(Real /*zero*/) {
    kernels_->run(stream, CombineVectors<Real>{static_cast<Real>(x_factor), x, static_cast<Real>(y_factor), y});
  });
}

}  // namespace healfft::core
