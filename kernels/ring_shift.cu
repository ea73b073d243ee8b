#include "kernels/ring_shift.hpp"

#include "kernels/warp_team.cuh"

namespace healfft::core {
namespace {

// A warp owns a span of one ring's line; portable/ring_shift.hpp has the formulas.
template <class T, LineMove kMove>
struct MoveLines {
  static constexpr bool kByBin = kMove == LineMove::kWriteModes || kMove == LineMove::kReadModes;

  LineBatch<T> batch;

  HEALFFT_HD RowTasks<256> rows() const { return {batch.ring_count, kByBin ? batch.length / 2 + 1 : batch.length}; }
  Tasks tasks() const { return {rows().count(), batch.fields}; }

  __device__ __forceinline__ void operator()(WarpTeam team, int32_t task, int32_t field) const {
    const int32_t row = rows().row(task);
    const FftRing ring = batch.rings[row];
    Complex<T>* data = batch.lines + (int64_t{field} * batch.ring_count + row) * batch.length;
    RingJob job = batch.job;
    job.assume<T>();
    const RingLine<T> line(job, batch.tables, ring, batch.first_field + field, data);
    const int32_t quarter = ring.ring.quarter;

    if constexpr (kMove == LineMove::kReadPixels) {
      rows().for_each(team, task, batch.length, [&](int32_t j) { line.read_pixels(j); });
    } else if constexpr (kMove == LineMove::kWriteModes) {
      rows().for_each(team, task, quarter + 1, [&](int32_t q) { line.write_modes(q); });
    } else if constexpr (kMove == LineMove::kReadModes) {
      rows().for_each(team, task, quarter + 1, [&](int32_t q) { line.read_modes(q); });
      const int32_t padding = batch.length - 2 * quarter;
      rows().for_each(team, task, padding / 2, [&](int32_t j) {
        line.clear_padding(j);
        line.clear_padding(padding / 2 + j);
      });
    } else if constexpr (kMove == LineMove::kWritePixels) {
      rows().for_each(team, task, 2 * quarter, [&](int32_t j) { line.write_pixels(j); });
    } else {
      const Complex<T>* filter = batch.tables.filters + ring.filter;
      rows().for_each(team, task, batch.length, [&](int32_t j) { data[j] = data[j] * filter[j]; });
    }
  }
};

}  // namespace

template <class T>
cudaError_t load_line_kernels() {
  return load(run_step<MoveLines<T, LineMove::kReadPixels>>, run_step<MoveLines<T, LineMove::kWriteModes>>,
              run_step<MoveLines<T, LineMove::kReadModes>>, run_step<MoveLines<T, LineMove::kWritePixels>>,
              run_step<MoveLines<T, LineMove::kFilter>>);
}

template <class T>
cudaError_t launch_line_move(cudaStream_t stream, LineMove move, const LineBatch<T>& batch) {
  switch (move) {
    case LineMove::kReadPixels:
      return launch_one_step(stream, MoveLines<T, LineMove::kReadPixels>{batch});
    case LineMove::kWriteModes:
      return launch_one_step(stream, MoveLines<T, LineMove::kWriteModes>{batch});
    case LineMove::kReadModes:
      return launch_one_step(stream, MoveLines<T, LineMove::kReadModes>{batch});
    case LineMove::kWritePixels:
      return launch_one_step(stream, MoveLines<T, LineMove::kWritePixels>{batch});
    default:
      return launch_one_step(stream, MoveLines<T, LineMove::kFilter>{batch});
  }
}

template cudaError_t load_line_kernels<float>();
template cudaError_t load_line_kernels<double>();
template cudaError_t launch_line_move(cudaStream_t, LineMove, const LineBatch<float>&);
template cudaError_t launch_line_move(cudaStream_t, LineMove, const LineBatch<double>&);

}  // namespace healfft::core
