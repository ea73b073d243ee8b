// Divides a field by the spectrum of a points plan's window, on the way from the recurrence's nodes to the fine grid.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/plan_spec.hpp"

namespace healfft::core {

// Along phi: a factor for each of these orders.
std::vector<double> order_deconvolution(const PlanSpec& spec, const std::vector<int32_t>& orders);

// Along theta: the weights of a resampling, at distances that count the nodes' steps.
class ResamplingDeconvolution {
 public:
  explicit ResamplingDeconvolution(const PlanSpec& spec);

  double half_width() const { return half_width_; }
  double weight(long double distance) const;

 private:
  double half_width_;
  std::vector<std::vector<double>> polynomials_;  // one for each step
};

}  // namespace healfft::core
