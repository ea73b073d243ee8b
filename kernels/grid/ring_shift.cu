#include "kernels/grid/ring_shift.hpp"

#include "kernels/base/warp_sweep.cuh"

namespace healfft::core {
namespace {

template <LineMove kMove, int32_t kInFlight, class Line>
__device__ __forceinline__ void shift(const Line& line, int32_t first, int32_t end, int32_t stride) {
  constexpr bool kWriting = kMove == LineMove::kWriteModes;
  for_each_loaded<kInFlight>(
      first, end, stride, [&](int32_t q) { return kWriting ? line.fetch_spectrum(q) : line.fetch_modes(q); },
      [&](int32_t q, const auto& fetched) { kWriting ? line.write_modes(q, fetched) : line.read_modes(q, fetched); });
}

// A warp owns a span of one ring's line, and a lane every 32nd entry of it, or pair of bins q and h - q.
// kernels/portable/grid/ring_shift.hpp has the formulas.
template <class T, bool kSimple, LineMove kMove>
struct MoveLines {
  static constexpr bool kByBin = kMove == LineMove::kWriteModes || kMove == LineMove::kReadModes;

  static constexpr int32_t kSpan = 256;
  LineBatch<T> batch;

  HEALFFT_HD RowTasks<kSpan> rows() const { return {batch.ring_count, kByBin ? batch.length / 2 + 1 : batch.length}; }
  Tasks tasks() const { return {rows().count(), batch.fields}; }

  __device__ __forceinline__ void operator()(WarpTeam team, int32_t task, int32_t field) const {
    const int32_t row = rows().row(task);
    const FftRing ring = batch.rings[row];
    Complex<T>* data = batch.lines + (int64_t{field} * batch.ring_count + row) * batch.length;
    RingJob job = batch.job;
    job.assume<T>();
    const RingLine<T, kSimple> line(job, batch.tables, ring, batch.first_field + field, data);

    if constexpr (kMove == LineMove::kReadPixels) {
      rows().for_each(team, task, batch.length, [&](int32_t j) { line.read_pixels(j); });
    } else if constexpr (kByBin) {
      const int32_t first = rows().start(task);
      shift<kMove, 2>(line, first + static_cast<int32_t>(threadIdx.x), lesser(first + kSpan, line.bin_pairs()), kWarp);
      if constexpr (kMove == LineMove::kWriteModes) return;
      const int32_t padding = batch.length - line.points();
      rows().for_each(team, task, ceil_div(padding, 2), [&](int32_t j) {
        line.clear_padding(j);
        if (2 * j + 1 < padding) line.clear_padding(padding - 1 - j);
      });
    } else if constexpr (kMove == LineMove::kWritePixels) {
      rows().for_each(team, task, line.points(), [&](int32_t j) { line.write_pixels(j); });
    } else {
      const Complex<T>* filter = batch.tables.filters + ring.filter;
      rows().for_each(team, task, batch.length, [&](int32_t j) { data[j] = data[j] * filter[j]; });
    }
  }
};

// The shift and the transpose in one, for modes that are stored by column. A warp owns a span of bins in four rings
// that are neighbours there, so that it moves whole memory sectors on both sides. A lane owns every eighth pair of
// bins in one of them.
template <class T, bool kSimple, LineMove kMove>
struct MoveColumns {
  static constexpr int32_t kRings = 4;
  static constexpr int32_t kSpan = 72;  // a round more than 64, so that the nside + 1 bins of nside 64 are one span
  static constexpr int32_t kInFlight = sizeof(T) == sizeof(float) ? 5 : 1;  // more doubles would spill

  LineBatch<T> batch;

  HEALFFT_HD RowTasks<kSpan> rows() const { return {ceil_div(batch.ring_count, kRings), batch.length / 2 + 1}; }
  Tasks tasks() const { return {rows().count(), batch.fields}; }

  __device__ __forceinline__ void operator()(WarpTeam /*team*/, int32_t task, int32_t field) const {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    const int32_t slot = rows().row(task) * kRings + lane % kRings;
    // Outwards from the middle. The equator, where it is a ring, has two slots.
    const int32_t row = slot % 2 == 0 ? (batch.ring_count - 1) / 2 - slot / 2 : batch.ring_count / 2 + slot / 2;
    if (row < 0 || row >= batch.ring_count || (slot == 1 && batch.ring_count % 2 == 1)) return;
    RingJob job = batch.job;
    job.assume<T>();
    const RingLine<T, kSimple> line(job, batch.tables, batch.rings[row], batch.first_field + field,
                                    batch.lines + (int64_t{field} * batch.ring_count + row) * batch.length);
    const int32_t end = lesser(rows().start(task) + kSpan, rows().length);
    shift<kMove, kInFlight>(line, rows().start(task) + lane / kRings, end, kWarp / kRings);
  }

  bool applies() const { return batch.job.modes.is_by_column() && batch.is_direct; }
};

// Writes the belt of a NESTED map. Going by ring would write a quarter of each memory sector at a time, three times as
// slowly. Here a warp owns a run of the map, which is a diamond of the sky, and gathers it from the lines.
// A lane owns every 32nd pixel.
template <class T>
struct WriteNestedBelt {
  static constexpr int32_t kInFlight = 8;
  static constexpr int32_t kSpan = kInFlight * kWarp;

  LineBatch<T> batch;

  HEALFFT_HD int32_t nside() const { return batch.length / 2; }
  Tasks tasks() const { return {static_cast<int32_t>(pixel_count(nside()) / kSpan), batch.fields}; }

  __device__ __forceinline__ void operator()(WarpTeam /*team*/, int32_t task, int32_t field) const {
    MapView maps = batch.job.maps;
    maps.assume<T>();
    const RingPixels pixels(maps, batch.first_field + field, Ring{});
    const T* belt = reinterpret_cast<const T*>(batch.lines + int64_t{field} * batch.ring_count * batch.length);
    const int64_t first = int64_t{task} * kSpan + threadIdx.x;
    T values[kInFlight];
    bool inside[kInFlight];
#pragma unroll
    for (int32_t i = 0; i < kInFlight; ++i) {
      const RingPosition position = ring_position(maps.order.log2_nside(), first + int64_t{i} * kWarp);
      const int32_t row = position.ring - nside();
      inside[i] = row >= 0 && row < batch.ring_count;
      if (inside[i]) values[i] = belt[int64_t{row} * 2 * batch.length + position.j];
    }
#pragma unroll
    for (int32_t i = 0; i < kInFlight; ++i) {
      if (inside[i]) pixels.store_pixel(first + int64_t{i} * kWarp, values[i]);
    }
  }

  // The lines must be the whole belt, and the map a whole number of spans.
  bool applies() const {
    return !batch.job.maps.order.is_by_ring() && nside() == 1 << batch.job.maps.order.log2_nside() &&
           batch.ring_count == batch.length + 1 && pixel_count(nside()) % kSpan == 0;
  }
};

template <class T, bool kSimple>
struct LineKernels {
  template <LineMove kMove>
  using Lines = MoveLines<T, kSimple, kMove>;
  template <LineMove kMove>
  using Columns = MoveColumns<T, kSimple, kMove>;

  static cudaError_t load_all() {
    using enum LineMove;
    return load(run_sweep<WriteNestedBelt<T>>, run_sweep<Columns<kWriteModes>>, run_sweep<Columns<kReadModes>>,
                run_sweep<Lines<kReadPixels>>, run_sweep<Lines<kWriteModes>>, run_sweep<Lines<kReadModes>>,
                run_sweep<Lines<kWritePixels>>, run_sweep<MoveLines<T, true, kFilter>>);
  }

  template <class Special, LineMove kMove>
  static cudaError_t launch_either(cudaStream_t stream, const LineBatch<T>& batch) {
    const Special sweep{batch};
    return sweep.applies() ? launch_job(stream, sweep) : launch_job(stream, Lines<kMove>{batch});
  }

  static cudaError_t launch_move(cudaStream_t stream, LineMove move, const LineBatch<T>& batch) {
    using enum LineMove;
    switch (move) {
      case kReadPixels:
        return launch_job(stream, Lines<kReadPixels>{batch});
      case kWriteModes:
        return launch_either<Columns<kWriteModes>, kWriteModes>(stream, batch);
      case kReadModes:
        return launch_either<Columns<kReadModes>, kReadModes>(stream, batch);
      case kWritePixels:
        return launch_either<WriteNestedBelt<T>, kWritePixels>(stream, batch);
      default:
        return launch_job(stream, MoveLines<T, true, kFilter>{batch});
    }
  }
};

}  // namespace

template <class T>
cudaError_t load_line_kernels(bool is_simple) {
  return is_simple ? LineKernels<T, true>::load_all() : LineKernels<T, false>::load_all();
}

template <class T>
cudaError_t launch_line_move(cudaStream_t stream, LineMove move, const LineBatch<T>& batch) {
  return batch.is_simple ? LineKernels<T, true>::launch_move(stream, move, batch)
                         : LineKernels<T, false>::launch_move(stream, move, batch);
}

template cudaError_t load_line_kernels<float>(bool);
template cudaError_t load_line_kernels<double>(bool);
template cudaError_t launch_line_move(cudaStream_t, LineMove, const LineBatch<float>&);
template cudaError_t launch_line_move(cudaStream_t, LineMove, const LineBatch<double>&);

}  // namespace healfft::core
