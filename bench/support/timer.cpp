#include "support/timer.hpp"

#include <algorithm>
#include <chrono>

namespace bench {
namespace {

constexpr double kSamplingSeconds = 0.1;
constexpr size_t kMinSamples = 3;
constexpr size_t kMaxSamples = 201;

}  // namespace

double wall_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double median_seconds(const Clock& clock, const Work& work) {
  clock(work);
  std::vector<double> samples;
  double total = 0;
  while (samples.size() < kMinSamples || (total < kSamplingSeconds && samples.size() < kMaxSamples)) {
    samples.push_back(clock(work));
    total += samples.back();
  }
  return median(samples);
}

}  // namespace bench
