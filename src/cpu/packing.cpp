#include "src/cpu/packing.hpp"

#include <array>

#include "src/cpu/light_kernels.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kSteps = kPackSteps<0>;
constexpr int32_t kItemsTogether = 32;

// Up to kSteps steps of an order that has a series of its own. packing_sweeps.hpp has the formulas.
template <class T>
class StepRun {
 public:
  HEALFFT_HD StepRun(const AlmView& alm, const ScalarCoefficients& scalar, int32_t column, int32_t first_step)
      : alm_(alm),
        scalar_(scalar),
        series_(scalar.recurrence.series[scalar.recurrence.members[column].series]),
        column_(column),
        first_step_(first_step),
        steps_(lesser(kSteps, series_.chunks * kChunkSteps - first_step)),
        degrees_(lesser(2 * steps_ + 1, alm.layout.lmax + 1 - series_.m - 2 * first_step)),
        scales_(scalar.recurrence.doubles.scale + series_.first_step + first_step) {
    const int32_t first_degree = series_.m + 2 * first_step;
    for (int32_t i = 0; i <= 2 * steps_; ++i) eps_[i] = epsilon<double>(first_degree + i, series_.m);
    for (int32_t i = 0; i < degrees_; ++i) {
      offsets_[i] = 2 * alm.layout.index(first_degree + i, series_.m, column);
      factors_[i] = alm.factors == nullptr ? 1 : alm.factors[first_degree + i];
    }
  }

  HEALFFT_HD void pack(int32_t item) const {
    if (steps_ <= 0) return;
    const T* stored = alm_.array(item, 0).template at<T>(0);
    const auto load = [&](int32_t i) {
      if (i >= degrees_) return ComplexDouble{};
      return ComplexDouble{factors_[i] * stored[offsets_[i]],
                           series_.m == 0 ? 0 : factors_[i] * stored[offsets_[i] + 1]};
    };
    PairDouble* out = steps_of(item);
    ComplexDouble own = load(0);
    for (int32_t k = 0; k < steps_; ++k) {
      const ComplexDouble above = load(2 * k + 2);
      const double scale = scales_[k];
      out[k] = {scale * eps_[2 * k + 1] * own + scale * eps_[2 * k + 2] * above, scale * load(2 * k + 1)};
      own = above;
    }
  }

  // A CPU's projections come in one part.
  HEALFFT_HD void unpack(int32_t item) const {
    if (degrees_ <= 0) return;
    if (first_step_ == 0) AlmColumn<double>(alm_, item, column_).clear_unused(SerialTeam{});
    RealArray stored = alm_.array(item, 0);
    stored.assume<T>();
    const auto store = [&](int32_t i, ComplexDouble value) {
      stored.store_complex(offsets_[i],
                           ComplexDouble{factors_[i] * value.re, series_.m == 0 ? 0 : factors_[i] * value.im});
    };
    const PairDouble* in = steps_of(item);
    ComplexDouble below = first_step_ == 0 ? ComplexDouble{} : scales_[-1] * in[-1].first;
    for (int32_t k = 0; k < steps_ && 2 * k < degrees_; ++k) {
      const auto [even, odd] = scales_[k] * in[k];
      store(2 * k, eps_[2 * k + 1] * even + eps_[2 * k] * below);
      if (2 * k + 1 < degrees_) store(2 * k + 1, odd);
      below = even;
    }
  }

 private:
  template <class Value>
  using ByDegree = std::array<Value, 2 * kSteps + 1>;

  PairDouble* steps_of(int32_t item) const {
    return scalar_.array.of<double>(series_, scalar_.field(item)) + first_step_;
  }

  AlmView alm_;
  ScalarCoefficients scalar_;
  Series series_;
  int32_t column_;
  int32_t first_step_;
  int32_t steps_;
  int32_t degrees_;  // that are stored, up to the first of the next run
  const double* scales_;
  ByDegree<double> eps_;
  ByDegree<double> factors_;
  ByDegree<int64_t> offsets_;
};

template <class Sweep>
bool is_plain(const Sweep& sweep) {
  return !sweep.alm.is_packed() && sweep.scalar.ladder.root_products.data == nullptr;
}

// Calls body(run, item).
template <class Sweep, class Body>
void for_each_run(const Cores& cores, const Sweep& sweep, Body body) {
  const int64_t groups = ceil_div(sweep.items, kItemsTogether);
  parallel_for(cores.threads, sweep.rows.rows * groups, [&](int64_t task, int32_t /*thread*/) {
    run_simd_up_to_4(cores.simd_width, [&](auto /*simd*/) {
      const int32_t column = sweep.first_column + static_cast<int32_t>(task % sweep.rows.rows);
      const int32_t first_item = static_cast<int32_t>(task / sweep.rows.rows) * kItemsTogether;
      const int32_t end_item = lesser(first_item + kItemsTogether, sweep.items);
      with_stored_type<double>(sweep.alm.fields.array, [&]<class T>(T /*zero*/) {
        for (int32_t first_step = 0; first_step < sweep.rows.length; first_step += kSteps) {
          const StepRun<T> run(sweep.alm, sweep.scalar, column, first_step);
          for (int32_t item = first_item; item < end_item; ++item) body(run, item);
        }
      });
    });
  });
}

}  // namespace

void run_job(const Cores& cores, const PackCoefficients<double, 1, 0>& sweep) {
  if (!is_plain(sweep)) return run_job<PackCoefficients<double, 1, 0>>(cores, sweep);
  for_each_run(cores, sweep, [](const auto& run, int32_t item) { run.pack(item); });
}

void run_job(const Cores& cores, const UnpackCoefficients<double, 1, 0>& sweep) {
  if (!is_plain(sweep)) return run_job<UnpackCoefficients<double, 1, 0>>(cores, sweep);
  for_each_run(cores, sweep, [](const auto& run, int32_t item) { run.unpack(item); });
}

}  // namespace healfft::core
