// Northern latitudes in extended precision, so that tables made from them are rounded only once.
#pragma once

#include <cstdint>
#include <limits>

namespace healfft::core {

static_assert(std::numeric_limits<long double>::digits >= 64, "healfft's accuracy needs an extended long double");

struct Latitude {
  long double cosine = 0;   // of the colatitude theta, like the others
  long double versine = 1;  // 1 - cosine

  // From 0 to pi / 2.
  static Latitude of_colatitude(long double theta);

  long double sine() const;
  long double colatitude() const;

  // Above this m, harmonics of degree up to lmax are below 1e-20 here.
  int32_t highest_order(int32_t lmax, int32_t spin) const;
};

// The inverse of highest_order() at spin 0: order m matters where (lmax + 1/2) sin(theta) is at least this.
double least_turning_order(int32_t m);

// One point of a rule for the integral of f sin(theta) from 0 to pi.
struct RulePoint {
  Latitude latitude;
  bool southern = false;
  long double weight = 0;
};

}  // namespace healfft::core
