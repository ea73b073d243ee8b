// Sweeps that pack and unpack what the ranks of a split transform send each other.
#pragma once

#include <cstdint>

#include "kernels/portable/base/alm_layout.hpp"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/pixel_order.hpp"

namespace healfft::core {

// Where one ring's modes lie in a field of a stage. Counts modes.
struct ModeRow {
  int64_t first = 0;
  int64_t columns = 0;
};

// Where one ring's modes lie in the block, [field][ring][column], that this rank shares with one peer. Counts modes.
struct BlockRow {
  int64_t block_start = 0;  // if there were one field
  int64_t field_stride = 0;
  int64_t offset = 0;  // within a field
  bool own = false;    // the peer is this rank, whose block lies apart from the others
};

// The rank that holds an order, and the order's column there.
struct OrderHome {
  int32_t rank = 0;
  int32_t column = 0;
};

// Copies between a stage's ring modes and the blocks. It walks the modes in order, so each block is a stream too.
struct PackModes {
  const ModeRow* mode_rows;
  RowTasks<1024> rows;
  Fields modes;
  int32_t fields;
  // A row of the ring stage goes to every rank, and has a BlockRow for each. One of the Legendre stage goes to a
  // single rank: it has one BlockRow, and `homes` is null.
  const OrderHome* homes;
  const BlockRow* block_rows;
  int32_t block_rows_per_ring;
  void* other_blocks;
  void* own_block;
  bool unpack;

  Tasks tasks() const { return {rows.count(), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    if (modes.array.is_float()) {
      copy_row<float>(team, task, field);
    } else {
      copy_row<double>(team, task, field);
    }
  }

 private:
  template <class T>
  HEALFFT_HD Complex<T>* start_of(const BlockRow& row, int32_t field) const {
    return static_cast<Complex<T>*>(row.own ? own_block : other_blocks) +
           (row.block_start * fields + row.field_stride * field + row.offset);
  }

  template <class T, class Team>
  HEALFFT_HD void copy_row(Team team, int32_t task, int32_t field) const {
    const int32_t index = rows.row(task);
    const auto columns = static_cast<int32_t>(mode_rows[index].columns);
    const BlockRow* destinations = block_rows + int64_t{index} * block_rows_per_ring;
    Complex<T>* row = static_cast<Complex<T>*>(modes[field].data) + mode_rows[index].first;
    const auto copy = [&](auto packed) {
      if (unpack) {
        rows.for_each(team, task, columns, [&](int32_t column) { row[column] = *packed(column); });
      } else {
        rows.for_each(team, task, columns, [&](int32_t column) { *packed(column) = row[column]; });
      }
    };
    if (homes == nullptr) {
      Complex<T>* start = start_of<T>(*destinations, field);
      copy([&](int32_t column) { return start + column; });
    } else {
      copy([&](int32_t m) {
        const OrderHome home = homes[m];
        return start_of<T>(destinations[home.rank], field) + home.column;
      });
    }
  }
};

// A ring or an m column of one component, which is contiguous in a rank's share. Counts reals.
struct ShareRun {
  int64_t share_end = 0;
  int64_t shift = 0;   // from an index in the share to the one in the whole array, or in the run if that is scattered
  int64_t number = 0;  // of the ring or the order
};

// Where runs lie in the whole array. At most one of the two scatters them; by default each is contiguous there too.
struct WholeOrder {
  PixelOrder pixels = {};
  AlmLayout coefficients = {};

  HEALFFT_HD bool scatters_columns() const {
    return coefficients.kind == HEALFFT_ALM_L_MAJOR || coefficients.kind == HEALFFT_ALM_DENSE;
  }

  // From a real's index in the share to that in the whole array.
  HEALFFT_HD int64_t place(const ShareRun& run, int64_t index) const {
    const auto number = static_cast<int32_t>(run.number);
    const int64_t shifted = index + run.shift;
    if (!pixels.is_by_ring()) return pixels.pixel(0, number, static_cast<int32_t>(shifted));
    if (!scatters_columns()) return shifted;
    return 2 * coefficients.index(number + static_cast<int32_t>(shifted / 2), number, number) + shifted % 2;
  }
};

// Copies between an array and a piece of one rank's share, where the share's fields lie end to end.
struct PackShare {
  static constexpr int32_t kSpan = 1024;

  Fields array;
  const ShareRun* runs;  // null if `array` is the share itself
  int32_t run_count;
  WholeOrder order;
  int64_t component_reals;  // of the share
  int64_t first;            // the piece's place in the share
  int32_t count;
  RealArray piece;  // without data, it unpacks zeros
  bool unpack;

  Tasks tasks() const { return {ceil_div(count, kSpan)}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int32_t end = lesser(count, (task + 1) * kSpan);
    for (int32_t done = task * kSpan; done < end;) {
      const int64_t field = (first + done) / component_reals;
      const int64_t index = (first + done) % component_reals;
      const ShareRun run = run_at(index);
      const auto length = static_cast<int32_t>(lesser<int64_t>(run.share_end - index, end - done));
      const Fields item = array.from_item(field / array.components);
      const RealArray component = item[static_cast<int32_t>(field % array.components)];
      team.for_each(length, [&](int32_t i) {
        const RealArray stored = component + order.place(run, index + i);
        stored.is_float() ? move(*stored.at<float>(0), done + i) : move(*stored.at<double>(0), done + i);
      });
      done += length;
    }
  }

 private:
  template <class T>
  HEALFFT_HD void move(T& stored, int32_t place_in_piece) const {
    if (unpack) {
      stored = piece.data == nullptr ? T{0} : *piece.at<T>(place_in_piece);
    } else {
      *piece.at<T>(place_in_piece) = stored;
    }
  }

  HEALFFT_HD ShareRun run_at(int64_t index) const {
    if (runs == nullptr) return {component_reals, 0};
    int32_t low = 0;
    for (int32_t high = run_count - 1; low < high;) {
      const int32_t middle = (low + high) / 2;
      if (runs[middle].share_end <= index) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return runs[low];
  }
};

}  // namespace healfft::core
