// The gather and the spread. A task is one run of one item, and keeps the strips' current rows in the cache.
#include <algorithm>
#include <cstring>

#include "src/base/parallel.hpp"
#include "src/cpu/points.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kLanes = 4;
constexpr int32_t kRowsAhead = 8;
constexpr int32_t kMostComponents = 2;

// NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes from an alias, as it does from `auto`.
typedef double Lanes __attribute__((vector_size(kLanes * sizeof(double)), aligned(sizeof(double)), may_alias));

// A window's rows, which wrap round this buffer. Whole vectors may reach past a strip's last column.
struct alignas(64) Rows {
  double values[kMostComponents][kWidestWindow][kStripColumns + 2 * kLanes] = {};

  HEALFFT_HD double* row(int32_t component, int32_t index) {
    return values[component][static_cast<uint32_t>(index) % kWidestWindow];
  }
};

// One point's weights, with zeros after those along phi.
template <int32_t kWidth>
struct Weights {
  static constexpr int32_t kVectors = ceil_div(kWidth, kLanes);

  HEALFFT_HD Weights(const InterpolationJob& job, const WindowTable& window, int64_t point) {
    const ComplexDouble offsets = job.points.offsets.load_complex(2 * point);
    double padded[kVectors * kLanes] = {};
    evaluate(window, offsets.re, along_theta);
    evaluate(window, offsets.im, padded);
    job.apply_pole_signs(job.points.keys[point], along_theta);
    std::memcpy(along_phi, padded, sizeof padded);
  }

  double along_theta[kWidth];
  Lanes along_phi[kVectors];

 private:
  // WindowPolynomials::evaluate(), several cells at a time.
  static HEALFFT_HD void evaluate(const WindowTable& window, double offset, double* weights) {
    HEALFFT_UNROLL(2)
    for (int32_t first = 0; first < kWidth / 2; first += kLanes) {
      Lanes even = {};
      Lanes odd = {};
      HEALFFT_UNROLL(9)
      for (int32_t term = kWidth / 2; term >= 0; --term) {
        even = even * (offset * offset) + *reinterpret_cast<const Lanes*>(&window.coefficients[term][0][first]);
        odd = odd * (offset * offset) + *reinterpret_cast<const Lanes*>(&window.coefficients[term][1][first]);
      }
      const Lanes rising = even + offset * odd;
      const Lanes falling = even - offset * odd;
      HEALFFT_UNROLL(4)
      for (int32_t i = 0; i < kLanes; ++i) {
        if (first + i == kWidth / 2) break;
        weights[first + i] = rising[i];
        weights[kWidth - 1 - first - i] = falling[i];
      }
    }
  }
};

// Calls body(PointValues) with the job's precision and components. Only this little is compiled for each.
template <class Body>
HEALFFT_HD void with_values(const InterpolationJob& job, int32_t item, Body body) {
  if (job.fine_maps.array.is_float()) {
    job.components == 1 ? body(PointValues<float, 1>(job, item)) : body(PointValues<float, 2>(job, item));
  } else {
    job.components == 1 ? body(PointValues<double, 1>(job, item)) : body(PointValues<double, 2>(job, item));
  }
}

// Values wait here in blocks, so that the cache misses of the caller's order overlap.
struct Block {
  static constexpr int32_t kPoints = 64;

  double parts[kPoints][kMostComponents];

  template <bool kStoring>
  HEALFFT_HD void move(const InterpolationJob& job, int32_t item, int64_t first, int32_t count) {
    with_values(job, item, [&]<class Stored, int32_t kComponents>(const PointValues<Stored, kComponents>& values) {
      for (int32_t i = 0; i < count; ++i) {
        double own[kComponents];
        if constexpr (kStoring) {
          std::copy_n(parts[i], kComponents, own);
          values.store(first + i, own);
        } else {
          values.load(first + i, own);
          std::copy_n(own, kComponents, parts[i]);
        }
      }
    });
  }
};

// Asks for a value of the next block, which then arrives during the arithmetic of this one.
HEALFFT_HD void prefetch_value(const InterpolationJob& job, int32_t item, const Run& run, int64_t point) {
  if (point + Block::kPoints >= run.end_point) return;
  const int64_t offset = job.points.index(point + Block::kPoints) * job.values.pixel_stride;
  for (int32_t i = 0; i < job.components; ++i)
    prefetch_on_cpu((job.values.fields[job.first_field(item) + i] + offset).data);
}

template <class T>
HEALFFT_HD void read_row(const T* map, const StripCursor& cursor, const StripCursor& ahead, double* row) {
  constexpr auto kLine = static_cast<int32_t>(64 / sizeof(T));
  for (int32_t i = 0; i <= kStripColumns; i += kLine) prefetch_on_cpu(map + ahead.pixel(0) + i);
  const int64_t first = cursor.pixel(0);
  if (cursor.pixel(kStripColumns - 1) == first + kStripColumns - 1) {
    std::copy_n(map + first, kStripColumns, row);
  } else {
    for (int32_t i = 0; i < kStripColumns; ++i) row[i] = map[cursor.pixel(i)];
  }
}

// Keeps `rows` filled for the window that starts at a key.
class RowReader {
 public:
  HEALFFT_HD RowReader(const InterpolationJob& job, int32_t item, int32_t first_row)
      : job_(job),
        first_field_(job.first_field(item)),
        cursor_(job.strips, first_row),
        ahead_(job.strips, (first_row + kRowsAhead) % job.strips.rows()),
        next_(first_row) {}

  HEALFFT_HD void reach(int32_t key, Rows& rows) {
    for (; next_ < key + job_.strips.width; ++next_, cursor_.advance(), ahead_.advance()) {
      for (int32_t i = 0; i < job_.components && next_ >= key; ++i) {
        const RealArray map = job_.fine_maps.array + (first_field_ + i) * job_.fine_maps.item_stride;
        map.is_float() ? read_row(map.at<float>(0), cursor_, ahead_, rows.row(i, next_))
                       : read_row(map.at<double>(0), cursor_, ahead_, rows.row(i, next_));
      }
    }
  }

 private:
  const InterpolationJob& job_;
  int32_t first_field_;
  StripCursor cursor_;
  StripCursor ahead_;
  int32_t next_;
};

template <int32_t kWidth>
HEALFFT_HD void gather_run(const InterpolationJob& job, const WindowTable& window, int32_t item, int32_t index) {
  constexpr int32_t kVectors = Weights<kWidth>::kVectors;
  const Run run = job.points.run(index);
  if (run.first_point == run.end_point) return;
  Rows rows;
  RowReader reader(job, item, job.points.keys[run.first_point]);
  Block block;
  for (int64_t first = run.first_point; first < run.end_point; first += Block::kPoints) {
    const auto count = static_cast<int32_t>(lesser<int64_t>(Block::kPoints, run.end_point - first));
    for (int32_t i = 0; i < count; ++i) {
      prefetch_value(job, item, run, first + i);
      const int32_t key = job.points.keys[first + i];
      reader.reach(key, rows);
      const Weights<kWidth> weights(job, window, first + i);
      for (int32_t component = 0; component < job.components; ++component) {
        Lanes columns[kVectors] = {};
        HEALFFT_UNROLL(16)
        for (int32_t row = 0; row < kWidth; ++row) {
          const double* cells = rows.row(component, key + row) + job.points.columns[first + i];
          HEALFFT_UNROLL(4)
          for (int32_t v = 0; v < kVectors; ++v)
            columns[v] += weights.along_theta[row] * reinterpret_cast<const Lanes*>(cells)[v];
        }
        Lanes sum = {};
        HEALFFT_UNROLL(4)
        for (int32_t v = 0; v < kVectors; ++v) sum += weights.along_phi[v] * columns[v];
        block.parts[i][component] = (sum[0] + sum[2]) + (sum[1] + sum[3]);
      }
    }
    block.move<true>(job, item, first, count);
  }
}

// Moves finished rows to the strips, and leaves zeros for the rows that take their places.
HEALFFT_HD void write_rows(const InterpolationJob& job, int32_t item, int32_t& next, int32_t end, Rows& rows) {
  for (; next < end; ++next) {
    for (int32_t i = 0; i < job.components; ++i) {
      const RealArray to = job.sums.strips.array +
                           ((job.first_field(item) + i) * job.sums.strips.item_stride + int64_t{next} * kStripColumns);
      double* row = rows.row(i, next);
      if (to.is_float()) {
        std::transform(row, row + kStripColumns, to.at<float>(0), [](double sum) { return static_cast<float>(sum); });
      } else {
        std::copy_n(row, kStripColumns, to.at<double>(0));
      }
      std::fill_n(row, kStripColumns, 0.0);
    }
  }
}

template <int32_t kWidth>
HEALFFT_HD void spread_run(const InterpolationJob& job, const WindowTable& window, int32_t item, int32_t index) {
  const Run run = job.points.run(index);
  Rows rows;
  int32_t next_row = run.first_row;
  Block block;
  for (int64_t first = run.first_point; first < run.end_point; first += Block::kPoints) {
    const auto count = static_cast<int32_t>(lesser<int64_t>(Block::kPoints, run.end_point - first));
    block.move<false>(job, item, first, count);
    for (int32_t i = 0; i < count; ++i) {
      prefetch_value(job, item, run, first + i);
      const int32_t key = job.points.keys[first + i];
      const int32_t column = job.points.columns[first + i];
      write_rows(job, item, next_row, key, rows);
      const Weights<kWidth> weights(job, window, first + i);
      for (int32_t component = 0; component < job.components; ++component) {
        HEALFFT_UNROLL(16)
        for (int32_t row = 0; row < kWidth; ++row) {
          double* cells = rows.row(component, key + row) + column;
          const double value = block.parts[i][component] * weights.along_theta[row];
          HEALFFT_UNROLL(4)
          for (int32_t v = 0; v < Weights<kWidth>::kVectors; ++v)
            reinterpret_cast<Lanes*>(cells)[v] += value * weights.along_phi[v];
        }
      }
    }
  }
  write_rows(job, item, next_row, run.end_row, rows);
  for (int32_t i = 0; i < job.components; ++i) {
    double* carry = job.sums.carry<double>(job.first_field(item) + i, job.points.runs(), index, kWidth);
    for (int32_t row = 0; row < kWidth; ++row) {
      std::copy_n(rows.row(i, run.end_row + row), kStripColumns, carry + int64_t{row} * kStripColumns);
    }
  }
}

// Calls body(width, job, item, run), with a copy of the job that no store can alias.
template <class Body>
void for_each_run(const Cores& cores, const InterpolationJob& job, Body body) {
  const int64_t runs = job.points.runs();
  parallel_for(cores.threads, runs * job.items, [&](int64_t task, int32_t /*thread*/) {
    with_window_width(job.strips.width, [&](auto width) {
      run_simd_up_to_4(cores.simd_width, [&](auto /*simd*/) {
        const InterpolationJob local = job;
        body(width, local, static_cast<int32_t>(task / runs), static_cast<int32_t>(task % runs));
      });
    });
  });
}

}  // namespace

void gather_on_cpu(const Cores& cores, const InterpolationJob& job, const WindowTable& window) {
  for_each_run(cores, job, [&]<class Width>(Width /*width*/, const InterpolationJob& own, int32_t item, int32_t run) {
    gather_run<Width::value>(own, window, item, run);
  });
}

void spread_on_cpu(const Cores& cores, const InterpolationJob& job, const WindowTable& window) {
  for_each_run(cores, job, [&]<class Width>(Width /*width*/, const InterpolationJob& own, int32_t item, int32_t run) {
    spread_run<Width::value>(own, window, item, run);
  });
}

}  // namespace healfft::core
