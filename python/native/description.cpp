#include "description.hpp"

#include <bit>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace healfft::python {
namespace {

using Key = Description::Key;
using Values = Description::Values;

constexpr int64_t kVersion = 3;
constexpr size_t kVersion1Size = 15;
constexpr int64_t kLongestList = HEALFFT_MAX_MMAX + 1;

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument("the plan's description " + cause); }

// `Of` is the description, of a plan or of its grid, whose key it is.
template <class Of = Description>
[[noreturn]] void refuse_key(int64_t key, const std::string& cause) {
  refuse((std::is_same_v<Of, GridDescription> ? "has a grid with key " : "has key ") + std::to_string(key) + ", " +
         cause);
}

Values read_version_1(std::span<const int64_t> words) {
  if (words.size() != kVersion1Size)
    refuse("is damaged or from another version of healfft: it has no version number, and " +
           std::to_string(words.size()) + " integers rather than 15");
  Values values;
  for (size_t key = 0; key < words.size(); ++key) values[key] = {words[key]};
  return values;
}

template <class Of>
typename Of::Values read_entries(std::span<const int64_t> words) {
  typename Of::Values values;
  for (int64_t previous = -1; !words.empty();) {
    const int64_t key = words[0];
    if (key >= Of::kKeyCount) refuse_key<Of>(key, "an option that needs a later version of healfft");
    if (key <= previous) refuse_key<Of>(key, "which is negative, repeated or out of order");
    if (words.size() < 2 || words[1] < 1 || words[1] > std::ssize(words) - 2)
      refuse_key<Of>(key, "whose value is empty or cut short");
    const auto value = words.subspan(2, words[1]);
    values[key].assign(value.begin(), value.end());
    words = words.subspan(2 + value.size());
    previous = key;
  }
  return values;
}

// Version 1 starts with the transform, which is never negative. The others start with minus their number.
Values read(std::span<const int64_t> words) {
  if (words.empty() || words[0] >= 0) return read_version_1(words);
  if (words[0] < -kVersion || words[0] == -1)
    refuse("is in format " + std::to_string(words[0]).substr(1) + ", which needs " +
           (words[0] < -kVersion ? "a later" : "another") + " version of healfft");
  return read_entries<Description>(words.subspan(1));
}

template <class Of, class Integer>
void read_integer(const Of& description, typename Of::Key key, Integer& field) {
  const Words& value = description.values()[key];
  if (value.size() > 1) refuse_key<Of>(key, "whose value is not one integer");
  const int64_t number = value.empty() ? 0 : value[0];
  if (!std::in_range<Integer>(number))
    refuse_key<Of>(key, "whose value " + std::to_string(number) + " is out of range");
  field = static_cast<Integer>(number);
}

Words expand_runs(const Values& values, Key key) {
  const Words& runs = values[key];
  if (runs.size() % 3 != 0) refuse_key(key, "whose value is not runs of three integers");
  Words list;
  for (size_t run = 0; run < runs.size(); run += 3) {
    const int64_t first = runs[run];
    const int64_t step = runs[run + 1];
    const int64_t count = runs[run + 2];
    if (!std::in_range<int32_t>(first) || !std::in_range<int32_t>(step) || count < 1 ||
        count > kLongestList - std::ssize(list))
      refuse_key(key, "with a run that is empty or out of range");
    for (int64_t i = 0; i < count; ++i) list.push_back(first + i * step);
  }
  return list;
}

std::vector<double> doubles_of(const Words& bits) {
  std::vector<double> values;
  values.reserve(bits.size());
  for (const int64_t word : bits) values.push_back(std::bit_cast<double>(word));
  return values;
}

template <class T>
const T* data_or_null(const std::vector<T>& list) {
  return list.empty() ? nullptr : list.data();
}

}  // namespace

GridDescription::GridDescription(std::span<const int64_t> words)
    : values_(read_entries<GridDescription>(words)),
      thetas_(doubles_of(values_[kThetas])),
      phi0s_(doubles_of(values_[kPhi0s])),
      weights_(doubles_of(values_[kWeights])),
      grid_(healfft_grid_of(HEALFFT_GRID_LISTED, 0, 0)) {
  int64_t phi0_bits = 0;
  read_integer(*this, kKind, grid_.kind);
  read_integer(*this, kRingCount, grid_.ring_count);
  read_integer(*this, kRingLength, grid_.ring_length);
  read_integer(*this, kPhi0, phi0_bits);
  read_integer(*this, kPixelCount, grid_.pixel_count);
  read_integer(*this, kQuadrature, grid_.quadrature);
  read_integer(*this, kAliases, grid_.aliases);
  for (const Key key : {kThetas, kLengths, kPhi0s, kOffsets, kWeights, kMmaxes})
    if (!values_[key].empty() && std::ssize(values_[key]) != grid_.ring_count)
      refuse_key<GridDescription>(key, "whose value is not one number for each ring");
  grid_.phi0 = std::bit_cast<double>(phi0_bits);
  grid_.thetas = data_or_null(thetas_);
  grid_.lengths = data_or_null(values_[kLengths]);
  grid_.phi0s = data_or_null(phi0s_);
  grid_.offsets = data_or_null(values_[kOffsets]);
  grid_.weights = data_or_null(weights_);
  grid_.mmaxes = data_or_null(values_[kMmaxes]);
}

Description::Description(std::span<const int64_t> words, int32_t device)
    : values_(read(words)),
      rings_(expand_runs(values_, kRings)),
      orders_(expand_runs(values_, kOrders)),
      ring_weights_(doubles_of(values_[kRingWeights])),
      desc_(healfft_sht_desc(0, 0)) {
  desc_.backend = device == kHost ? HEALFFT_BACKEND_CPU : HEALFFT_BACKEND_CUDA;
  desc_.device = device == kHost ? -1 : device;
  read_integer(*this, kTransform, desc_.transform);
  read_integer(*this, kNside, desc_.nside);
  read_integer(*this, kLmax, desc_.lmax);
  read_integer(*this, kMmax, desc_.mmax);
  read_integer(*this, kPrecision, desc_.precision);
  read_integer(*this, kField, desc_.field);
  read_integer(*this, kSpin, desc_.spin);
  read_integer(*this, kOrdering, desc_.ordering);
  read_integer(*this, kAlmLayout, desc_.alm_layout);
  read_integer(*this, kWeights, desc_.weights);
  read_integer(*this, kRingNorm, desc_.ring_norm);
  read_integer(*this, kRingPhase, desc_.ring_phase);
  read_integer(*this, kRingStrategy, desc_.ring_strategy);
  read_integer(*this, kThreads, desc_.threads);
  read_integer(*this, kBatchHint, desc_.batch_hint);
  read_integer(*this, kArithmetic, desc_.arithmetic);
  read_integer(*this, kUncheckedAnalysis, desc_.unchecked_analysis);
  int64_t tolerance_bits = 0;
  read_integer(*this, kTolerance, tolerance_bits);
  desc_.tolerance = std::bit_cast<double>(tolerance_bits);
  int64_t radius_bits = 0;
  read_integer(*this, kRadius, radius_bits);
  desc_.radius = std::bit_cast<double>(radius_bits);
  desc_.rings = data_or_null(rings_);
  desc_.ring_count = std::ssize(rings_);
  desc_.orders = data_or_null(orders_);
  desc_.order_count = std::ssize(orders_);
  if (!values_[kGrid].empty()) desc_.grid = grid_.emplace(values_[kGrid]).grid();
  if (!ring_weights_.empty() && (ring_weights_.size() % 2 != 0 || std::ssize(ring_weights_) / 2 != desc_.nside))
    refuse_key(kRingWeights, "whose value is not 2 nside numbers");
  desc_.ring_weights = data_or_null(ring_weights_);
  if (words[0] > -3) keep_old_analysis();
}

// Before version 3, no analysis was refused for being inexact. Only a plan that would now be refused changes.
void Description::keep_old_analysis() {
  const int64_t iterations = desc_.transform == HEALFFT_TRANSFORM_SHT ? 1 : 0;
  if (healfft_check_analysis(&desc_, iterations) == HEALFFT_SUCCESS) return;
  desc_.unchecked_analysis = 1;
  if (healfft_check_analysis(&desc_, iterations) == HEALFFT_SUCCESS) {
    values_[kUncheckedAnalysis] = {1};
  } else {
    desc_.unchecked_analysis = 0;
  }
}

}  // namespace healfft::python
