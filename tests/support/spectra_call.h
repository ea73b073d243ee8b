// One call of a function on spectra, filters or rings, with its arrays as host values.
#pragma once

#include <ostream>

#include "support/call.h"

namespace healfft_test {

enum class Function { kAlm2cl, kAlmxfl, kGaussBeam, kSynalm, kRingReduce };
inline constexpr std::array kFunctions = {Function::kAlm2cl, Function::kAlmxfl, Function::kGaussBeam, Function::kSynalm,
                                          Function::kRingReduce};

// The spectra's order for one, two and three components.
using ComponentPairs = std::vector<std::pair<int64_t, int64_t>>;
ComponentPairs spectrum_pairs(const Spec& spec);

struct SpectraCall {
  Function function;
  Values input = {};   // alm, cl or map; a beam has none
  Values second = {};  // `other` or `fl`
  Call call = {};
  bool in_place = false;
  double fwhm = 0.05;
  healfft_synalm_options draw = healfft_default_synalm_options();
  int32_t statistic = HEALFFT_REDUCE_SUM;
  int32_t skip_unseen = 0;

  Shape input_shape(const Spec& spec) const;
  Shape output_shape(const Spec& spec) const;
  int64_t input_items() const;
  bool gives_integers() const;
};

std::ostream& operator<<(std::ostream& out, const SpectraCall& call);

// Positive definite, with strong correlations between all components.
Values random_spectra(const Spec& spec, int64_t sets = 1, uint64_t seed = 1);

// A valid call with random arrays. Ignored coefficients are NaN, and the output starts random under ACCUMULATE.
SpectraCall random_call(const Spec& spec, Function function, const Call& call = {}, uint64_t seed = 1);

}  // namespace healfft_test
