#include "src/grid/ring_weights.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "kernels/portable/base/double_double.hpp"
#include "src/base/parallel.hpp"
#include "src/grid/healpix_grid.hpp"

namespace healfft::core {
namespace {

using Vector = std::vector<double>;

constexpr double kTolerance = 1e-12;
constexpr int kMostIterations = 50;  // about ten are needed

// The highest degree that is integrated exactly. The listed ones reproduce HEALPix's own tables.
int32_t exact_degree(int32_t nside) {
  struct Entry {
    int32_t nside;
    int32_t degree;
  };
  constexpr std::array<Entry, 10> kTabulated{{{.nside = 2, .degree = 2},
                                              {.nside = 4, .degree = 8},
                                              {.nside = 8, .degree = 24},
                                              {.nside = 16, .degree = 48},
                                              {.nside = 32, .degree = 100},
                                              {.nside = 64, .degree = 226},
                                              {.nside = 128, .degree = 454},
                                              {.nside = 256, .degree = 768},
                                              {.nside = 512, .degree = 1700},
                                              {.nside = 1024, .degree = 3500}}};
  for (const auto& [size, degree] : kTabulated) {
    if (size == nside) return degree;
  }
  return 2 * (3 * nside / 2);
}

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

// A[i][r] = sqrt(2l + 1) P_l(z_r) with l = 2i. It is too large to store, so each product runs the recurrence.
class EvenLegendreMatrix {
 public:
  EvenLegendreMatrix(int32_t nside, int32_t threads)
      : rows_(exact_degree(nside) / 2 + 1),
        rings_(2 * nside),
        task_rings_(std::max(kFewestTaskRings, ceil_div(rings_, kMostTasks))),
        threads_(usable_threads(threads)) {
    for (int32_t ring = 1; ring <= rings_; ++ring) {
      versines_.push_back(static_cast<double>(healpix_latitude(nside, ring).versine));
    }
    for (int32_t l = 0; l < 2 * rows_; ++l) kept_.push_back(static_cast<double>(l) / (l + 1));
    for (int32_t row = 0; row < rows_; ++row) norms_.push_back(std::sqrt(4.0 * row + 1));
  }

  Vector times(const Vector& by_ring) const {
    Vector parts(static_cast<size_t>(tasks()) * rows_);
    for_each_row([&](int64_t task, int32_t row, std::span<const double> values) {
      parts[task * rows_ + row] =
          std::transform_reduce(values.begin(), values.end(), by_ring.begin() + task * task_rings_, 0.0);
    });
    Vector by_degree(rows_);
    for (int64_t task = 0; task < tasks(); ++task) {
      for (int32_t row = 0; row < rows_; ++row) by_degree[row] += norms_[row] * parts[task * rows_ + row];
    }
    return by_degree;
  }

  Vector transposed_times(const Vector& by_degree) const {
    Vector by_ring(static_cast<size_t>(tasks()) * (task_rings_ + kApart));
    for_each_row([&](int64_t task, int32_t row, std::span<const double> values) {
      const double factor = norms_[row] * by_degree[row];
      double* sums = &by_ring[task * (task_rings_ + kApart)];
      for (size_t r = 0; r < values.size(); ++r) sums[r] += factor * values[r];
    });
    for (int32_t r = 0; r < rings_; ++r) by_ring[r] = by_ring[r + r / task_rings_ * kApart];
    by_ring.resize(rings_);
    return by_ring;
  }

 private:
  static constexpr int32_t kMostTasks = 64;
  static constexpr int32_t kFewestTaskRings = 64;
  static constexpr int32_t kMostTaskRings = 2 * HEALFFT_MAX_NSIDE / kMostTasks;
  static constexpr int32_t kApart = 32;  // doubles between two tasks' sums, so that they share no cache line

  int32_t tasks() const { return ceil_div(rings_, task_rings_); }

  // A task owns a range of rings. The recurrence runs on differences, P_l - P_l-1, which keeps its digits near the
  // pole.
  template <class Visit>
  void for_each_row(Visit visit) const {
    parallel_for(threads_, tasks(), [&](int64_t task, int32_t /*thread*/) {
      const double* versines = &versines_[task * task_rings_];
      const size_t count = std::min<int64_t>(task_rings_, rings_ - task * task_rings_);
      std::array<double, kMostTaskRings> values;
      std::array<double, kMostTaskRings> differences;
      std::fill_n(values.begin(), count, 1);
      std::fill_n(differences.begin(), count, 0);
      for (int32_t row = 0; row < rows_; ++row) {
        visit(task, row, std::span(values).first(count));
        const std::array kept = {kept_[2 * row], kept_[2 * row + 1]};
        for (size_t r = 0; r < count; ++r) {
          for (const double share : kept) {
            differences[r] = share * differences[r] - (1 + share) * versines[r] * values[r];
            values[r] += differences[r];
          }
        }
      }
    });
  }

  int32_t rows_;
  int32_t rings_;
  int32_t task_rings_;
  int32_t threads_;
  Vector versines_;
  Vector kept_;  // l / (l + 1)
  Vector norms_;
};

DoubleDouble cosine_of_ring(int32_t nside, int32_t ring) {
  const double side = nside;
  const double pair = ring;
  if (ring < nside) return DoubleDouble{3 * side * side - pair * pair} / DoubleDouble{3 * side * side};
  return DoubleDouble{4 * side - 2 * pair} / DoubleDouble{3 * side};
}

// b = -A n below its first row, and 0 there: what uniform weights miss. That is a small difference of large sums, so it
// takes twice the digits. With t = 2 z, the monic p_l = P_l / k_l obey p_l+1 = t p_l - c_l p_l-1, and two such steps
// are one in t^2.
Vector uniform_shortfall(int32_t nside, const Vector& pixels, int32_t threads) {
  const int32_t rows = exact_degree(nside) / 2 + 1;
  const auto c = [](double l) {
    return l < 1 ? DoubleDouble{} : DoubleDouble{4 * l * l} / DoubleDouble{4 * l * l - 1};
  };
  std::vector<DoubleDouble> shifts;
  std::vector<DoubleDouble> products;
  for (int32_t l = 0; l < 2 * rows; l += 2) {
    shifts.push_back(c(l + 1) + c(l));
    products.push_back(c(l) * c(l - 1));
  }

  constexpr int32_t kMostTasks = 64;
  constexpr int32_t kTogether = 8;  // rings whose steps overlap in time
  const int32_t groups = ceil_div(2 * nside, kTogether);
  const int32_t tasks = std::min(groups, kMostTasks);
  std::vector<DoubleDouble> parts(static_cast<size_t>(tasks) * rows);
  parallel_for(usable_threads(threads), tasks, [&](int64_t task, int32_t /*thread*/) {
    for (auto group = static_cast<int32_t>(task); group < groups; group += tasks) {
      std::array<DoubleDouble, kTogether> squares{};
      std::array<DoubleDouble, kTogether> values{};  // n p_l
      std::array<DoubleDouble, kTogether> earlier{};
      for (int32_t i = 0, r = group * kTogether; i < kTogether && r < 2 * nside; ++i, ++r) {
        const DoubleDouble t = DoubleDouble{2} * cosine_of_ring(nside, r + 1);
        squares[i] = t * t;
        values[i] = {pixels[r]};
      }
      for (int32_t row = 0; row < rows; ++row) {
        DoubleDouble sum = parts[task * rows + row];
        for (int32_t i = 0; i < kTogether; ++i) {
          sum = sum + values[i];
          earlier[i] = std::exchange(values[i], (squares[i] - shifts[row]) * values[i] - products[row] * earlier[i]);
        }
        parts[task * rows + row] = sum;
      }
    }
  });

  Vector shortfall(rows);
  DoubleDouble k{1};
  for (int32_t row = 1; row < rows; ++row) {
    const double l = 2 * row;
    k = k * DoubleDouble{(2 * l - 1) * (2 * l - 3)} / DoubleDouble{4 * l * (l - 1)};
    DoubleDouble sum;
    for (int64_t task = 0; task < tasks; ++task) sum = sum + parts[task * rows + row];
    shortfall[row] = -(square_root(DoubleDouble{2 * l + 1}) * k * sum).high;
  }
  return shortfall;
}

}  // namespace

// Solves A A^T y = b by conjugate gradients, with A diag(n^2) A^T as an approximate inverse.
std::vector<double> ring_weights(int32_t nside, int32_t threads) {
  Vector pixels;
  for (int32_t ring = 1; ring <= 2 * nside; ++ring) {
    pixels.push_back((ring < 2 * nside ? 8.0 : 4.0) * ring_quarter(nside, ring));
  }

  Vector residual = uniform_shortfall(nside, pixels, threads);
  const EvenLegendreMatrix matrix(nside, threads);
  const double goal = kTolerance * kTolerance * dot(residual, residual);
  Vector weights(pixels.size());
  Vector direction(pixels.size());  // A^T times the search direction
  double last_alignment = 1;
  for (int iteration = 0; iteration < kMostIterations && dot(residual, residual) > goal; ++iteration) {
    Vector scaled = matrix.transposed_times(residual);
    for (size_t r = 0; r < scaled.size(); ++r) scaled[r] *= pixels[r] * pixels[r];
    const Vector preconditioned = matrix.times(scaled);
    const double alignment = dot(residual, preconditioned);
    const Vector fresh = matrix.transposed_times(preconditioned);
    for (size_t r = 0; r < fresh.size(); ++r) direction[r] = fresh[r] + alignment / last_alignment * direction[r];
    last_alignment = alignment;

    const double length = alignment / dot(direction, direction);
    const Vector change = matrix.times(direction);
    for (size_t i = 0; i < residual.size(); ++i) residual[i] -= length * change[i];
    for (size_t r = 0; r < weights.size(); ++r) weights[r] += length * direction[r] / pixels[r];
  }
  return weights;
}

}  // namespace healfft::core
