#include "src/grid/meridian_stage.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/base/workspace.hpp"
#include "src/grid/smooth_numbers.hpp"

namespace healfft::core {
namespace {

constexpr size_t kSlabBytes = 64 * kMebibyte;
constexpr int32_t kSlabGrowth = 8;

std::vector<ColumnPair> pair_columns(const std::vector<int32_t>& orders, int32_t spin) {
  std::vector<ColumnPair> pairs;
  std::array<size_t, 2> counts{};
  for (int32_t column = 0; column < std::ssize(orders); ++column) {
    const int32_t parity = (orders[column] + spin) & 1;
    const size_t line = counts.at(parity)++;
    pairs.resize(std::max(pairs.size(), line + 1));
    (parity == 0 ? pairs[line].even : pairs[line].odd) = column;
  }
  return pairs;
}

}  // namespace

// Any degree from 2 lmax would do. With this one, a map that is not band-limited gives ducc's result too.
MeridianFilter::MeridianFilter(const Meridian& meridian, int32_t lmax)
    : meridian_(meridian),
      exact_degree_(2 * smooth_number_from(lmax + 1, 11)),
      highest_(std::min(meridian.points / 2, exact_degree_)) {}

int32_t MeridianFilter::smooth_length() const { return 2 * smooth_number_from(std::max(highest_, 2), 5); }

template <class T>
MeridianSpectrum<T> MeridianFilter::upload_spectrum(int32_t padded_length, Backend& backend) const {
  const int32_t points = meridian_.points;
  std::vector<Complex<T>> phases;
  for (int32_t q = -highest_; q <= highest_; ++q) {
    const ComplexDouble turn = half_turns(meridian_.starts_on_pole ? 0 : 2 * points - q, points);
    const bool is_shared = 2 * std::abs(q) == points || std::abs(q) == exact_degree_;
    phases.push_back(((is_shared ? 0.5 : 1.0) / points * turn).as<T>());
  }
  return {points, highest_, padded_length, backend.upload(phases)};
}

template <class T>
std::vector<Complex<T>> MeridianFilter::taps(int32_t padded_length) const {
  std::vector<Complex<T>> taps(padded_length);
  for (int32_t entry = 0; entry < padded_length; ++entry) {
    const int32_t lag = std::min(entry, padded_length - entry);
    const double frequency = 2.0 * std::min(lag, exact_degree_ - lag);
    if (lag <= highest_) taps[entry].re = static_cast<T>(2 / (1 - frequency * frequency) / padded_length);
  }
  return taps;
}

template <class T>
std::vector<Complex<T>> MeridianFilter::half_step_taps(int32_t length) const {
  const int32_t points = meridian_.points;
  std::vector<Complex<T>> taps(length);
  for (int32_t lag = 0; lag < points; ++lag) {
    const ComplexDouble turn = half_turns(2 * lag + 1, 2 * points);
    taps[lag].re = static_cast<T>(parity_sign(lag) * (points % 2 == 0 ? turn.re : 1) / turn.im / points / length);
    taps[length - points + lag] = taps[lag];
  }
  return taps;
}

template MeridianSpectrum<float> MeridianFilter::upload_spectrum(int32_t, Backend&) const;
template MeridianSpectrum<double> MeridianFilter::upload_spectrum(int32_t, Backend&) const;
template std::vector<Complex<float>> MeridianFilter::taps(int32_t) const;
template std::vector<Complex<double>> MeridianFilter::taps(int32_t) const;
template std::vector<Complex<float>> MeridianFilter::half_step_taps(int32_t) const;
template std::vector<Complex<double>> MeridianFilter::half_step_taps(int32_t) const;

MeridianStage::MeridianStage(const MeridianStageInputs& inputs) {
  const auto& [spec, geometry, meridian, backend] = inputs;
  std::vector<Ring> rings = geometry.rings();
  std::ranges::sort(rings, {}, &Ring::slot);
  const std::vector<ColumnPair> columns = pair_columns(geometry.order_list(), spec.spin);
  layout_.meridian = meridian;
  layout_.rings_by_slot = backend.upload(rings);
  layout_.ring_count = geometry.ring_total();
  layout_.columns = backend.upload(columns);
  layout_.lines_per_field = static_cast<int32_t>(columns.size());
}

MeridianModes MeridianStage::lines_in(const ModeView& modes, int32_t fields) const {
  MeridianModes lines = layout_;
  lines.view = modes;
  lines.fields = fields;
  return lines;
}

SlabbedMeridianStage::SlabbedMeridianStage(const MeridianStageInputs& inputs, LoadedKernels<MeridianKernel> kernels)
    : MeridianStage(inputs),
      precision_(inputs.spec.precision),
      line_bytes_(2 * real_bytes(precision_) * inputs.meridian.points),
      kernels_(std::move(kernels)) {
  const int32_t lines = lines_per_field();
  const auto most = std::max<int32_t>(
      static_cast<int32_t>(inputs.spec.tuning.slab_bytes.value_or(kSlabBytes) / line_bytes_), MeridianSlab::kLines);
  slab_sizes_ = {ceil_div(lines, ceil_div(lines, most))};
  while (slab_sizes_.back() <= most / kSlabGrowth && slab_sizes_.size() < 3) {
    slab_sizes_.push_back(kSlabGrowth * slab_sizes_.back());
  }
}

int32_t SlabbedMeridianStage::slab_size_for(int32_t lines) const {
  const auto larger = std::ranges::upper_bound(slab_sizes_, lines);
  return larger == slab_sizes_.begin() ? *larger : *(larger - 1);
}

size_t SlabbedMeridianStage::scratch_bytes(int32_t fields) const {
  size_t most = 0;
  for (const int32_t count : slab_sizes_) {
    if (count > slab_size_for(fields * lines_per_field())) break;
    Carver carver;
    carver.take(count * line_bytes_);
    carver.take(filter_bytes(count));
    most = std::max(most, carver.bytes());
  }
  return most;
}

template <template <class> class Sweep>
void SlabbedMeridianStage::move(healfft_stream stream, const MeridianSlab& slab) const {
  kernels_->run(stream, precision_ == Precision::kFloat ? MeridianKernel(Sweep<float>{slab})
                                                        : MeridianKernel(Sweep<double>{slab}));
}

void SlabbedMeridianStage::apply(healfft_stream stream, const ModeView& from, const ModeView& to, int32_t fields,
                                 std::byte* scratch) const {
  MeridianSlab slab{};
  const int32_t lines = fields * lines_per_field();
  for (; slab.first_line < lines; slab.first_line += slab.line_count) {
    slab.line_count = slab_size_for(lines - slab.first_line);
    Carver carver(scratch);
    slab.lines = carver.take(slab.line_count * line_bytes_);
    slab.modes = lines_in(from, fields);
    move<GatherMeridians>(stream, slab);
    filter(stream, slab.lines, slab.line_count, carver.take(filter_bytes(slab.line_count)));
    slab.modes = lines_in(to, fields);
    move<ScatterMeridians>(stream, slab);
  }
}

}  // namespace healfft::core
