#include "src/split/split_spectra.hpp"

#include <algorithm>

#include "src/transform/views.hpp"

namespace healfft::core {
namespace {

constexpr int64_t kValuesTogether = int64_t{1} << 17;

int64_t item_values(const SplitPlan& plan) { return plan.whole().shapes().spectra.elements(); }

int64_t items_together(const SplitPlan& plan, const healfft_call& call) {
  return std::min(call.batch, ceil_div(kValuesTogether, item_values(plan)));
}

double* take_own_sums(const SplitPlan& plan, const healfft_call& call, Carver& carver) {
  return carver.take<double>(plan.order_side() == nullptr ? 0 : items_together(plan, call) * item_values(plan));
}

}  // namespace

size_t SplitSpectra::workspace_bytes(const SplitPlan& plan, const healfft_call& call) {
  Carver carver;
  take_own_sums(plan, call, carver);
  return carver.bytes();
}

SplitSpectra::SplitSpectra(const SplitPlan& plan, const healfft_call& call)
    : plan_(plan), values_(items_together(plan, call) * item_values(plan)), totals_(values_.size()) {}

void SplitSpectra::measure(const Link& link, const void* alm, const void* other, double* cl, const healfft_call& call,
                           void* workspace) {
  Carver carver(workspace);
  double* const own_sums = take_own_sums(plan_, call, carver);
  const ItemShape share = plan_.alm_shares().shape(plan_.transport().rank);
  const int64_t out_stride = plan_.whole().shapes().spectra.stride(call.out_stride);
  healfft_call part = call;
  for (int64_t first = 0; first < call.batch; first += part.batch) {
    part.batch = std::min(call.batch - first, items_together(plan_, call));
    const auto from_first = [&](const void* array) {
      return array == nullptr ? nullptr
                              : batch_fields(plan_.spec(), share, {array, call.in_stride}).from_item(first).array.data;
    };
    std::ranges::fill(totals_, 0);
    link.agreement().attempt([&] {
      if (plan_.order_side() != nullptr) measure_own(link.stream(), from_first(alm), from_first(other), part, own_sums);
    });
    link.agreement().take_sum(std::span(totals_).first(part.batch * item_values(plan_)));
    link.agreement().attempt([&] { write(link.stream(), cl + first * out_stride, part); });
  }
}

void SplitSpectra::measure_own(healfft_stream stream, const void* alm, const void* other, const healfft_call& call,
                               double* sums) {
  healfft_call packed = call;
  packed.flags = 0;
  packed.out_stride = 0;
  plan_.order_side()->operations.measure_spectra(stream, alm, other, sums, packed);
  const int64_t count = call.batch * item_values(plan_);
  plan_.backend().copy_and_wait(stream, values_.data(), sums, count * sizeof(double));
  std::copy_n(values_.begin(), count, totals_.begin());
}

void SplitSpectra::write(healfft_stream stream, double* cl, const healfft_call& call) {
  const Backend& backend = plan_.backend();
  const int64_t stride = plan_.whole().shapes().spectra.stride(call.out_stride);
  const bool is_packed = stride == item_values(plan_);
  const int64_t run = item_values(plan_) * (is_packed ? call.batch : 1);
  for (int64_t item = 0; item < (is_packed ? 1 : call.batch); ++item) {
    std::fill_n(values_.begin(), run, 0);
    if ((call.flags & HEALFFT_ACCUMULATE) != 0) {
      backend.copy_and_wait(stream, values_.data(), cl + item * stride, run * sizeof(double));
    }
    for (int64_t i = 0; i < run; ++i) values_[i] += static_cast<double>(totals_[item * run + i]);
    backend.copy_and_wait(stream, cl + item * stride, values_.data(), run * sizeof(double));
  }
}

}  // namespace healfft::core
