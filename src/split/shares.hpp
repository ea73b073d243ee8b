// Every rank's share of one kind of array, and where it lies in the whole.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/split/exchange_sweeps.hpp"
#include "src/grid/geometry.hpp"
#include "src/split/holdings.hpp"

namespace healfft::core {

class Shares {
 public:
  static Shares of_maps(const Geometry& whole, const Holdings& rings, Backend& backend);
  static Shares of_coefficients(const Geometry& whole, const Holdings& orders, Backend& backend);

  // In place of a rank, this gives the pixels that no ring has, or the entries with m > l.
  int32_t nobody() const { return static_cast<int32_t>(component_elements_.size()) - 1; }

  const ItemShape& whole_shape() const { return whole_shape_; }
  ItemShape shape(int32_t rank) const;
  int64_t most_item_reals() const;

  WholeOrder order(int32_t rank) const { return rank == nobody() ? WholeOrder{} : order_; }
  // For each element of one component of the rank's share, its index in one of the whole array.
  void write_indices(int32_t rank, int64_t* indices) const;

  // In host memory, or else in the back end's.
  const ShareRun* runs(int32_t rank, bool on_host) const {
    return (on_host ? runs_.data() : device_runs_) + first_runs_[rank];
  }
  int32_t run_count(int32_t rank) const { return static_cast<int32_t>(first_runs_[rank + 1] - first_runs_[rank]); }

 private:
  // Elements of one component of the whole array; from 0, if the order scatters them.
  struct Extent {
    int64_t first;
    int64_t end;
  };

  template <class ExtentOf>
  Shares(const ItemShape& whole_shape, const WholeOrder& order, const Holdings& holdings,
         const std::vector<Hole>& holes, Backend& backend, ExtentOf extent_of);

  ItemShape whole_shape_;
  WholeOrder order_;
  std::vector<ShareRun> runs_;
  const ShareRun* device_runs_ = nullptr;
  std::vector<size_t> first_runs_;
  std::vector<int64_t> component_elements_;
};

}  // namespace healfft::core
