// The timer of every benchmark in C++.
#pragma once

#include <functional>
#include <vector>

namespace bench {

using Work = std::function<void()>;
// Runs the work, and returns its seconds.
using Clock = std::function<double(const Work&)>;

double wall_seconds(const Work& work);
double median(std::vector<double> samples);
// The median of 3 to 201 runs after a warm-up.
double median_seconds(const Clock& clock, const Work& work);

}  // namespace bench
