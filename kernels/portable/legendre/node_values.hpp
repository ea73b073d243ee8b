// Between a series' two sums at a node and the values north and south of the equator; SeriesJob has the formula.
#pragma once

#include <cstdint>

#include "kernels/portable/legendre/recurrence.hpp"

namespace healfft::core {

// What scales the sums at one node, for all tracks.
template <class Real>
struct NodeFactors {
  Node<Real> node;
  Real weight;

  // Any index will do.
  static HEALFFT_HD NodeFactors at(const SeriesJob& job, int32_t index) {
    index = lesser(index, job.recurrence.node_count - 1);
    return {job.recurrence.reals<Real>().nodes[index], job.weights.data == nullptr ? 1 : job.weights.as<Real>()[index]};
  }
};

// The values of one track of one series, which are reals of type T. Loading is apart from scaling, so that a kernel can
// have many loads in flight. Any node will do: those that the member does not reach are zero, and not stored.
template <class T, class Real>
class NodeValues {
 public:
  // `index` counts from the job's first series.
  HEALFFT_HD NodeValues(const SeriesJob& job, int32_t index, const Series& series, int32_t track) {
    const int32_t field = track / series.members;
    const int32_t column = series.first_column + track % series.members;
    Fields fields = job.values;
    fields.array.assume<T>();
    pairs_ =
        reinterpret_cast<Stored*>(fields[field].at<T>((column - job.first_column) * job.column_stride +
                                                      (index & (job.recurrence.sequences - 1)) * job.sequence_stride));
    any_table_ = reinterpret_cast<const Stored*>(job.recurrence.reals<Real>().nodes);
    member_ = job.recurrence.members[column];
    has_spin_ = field % job.values.components >= job.first_spin_component;
  }

  // A load under a condition would wait for its result, so an absent node reads a table instead.
  HEALFFT_HD const ComplexPair<T>* address(int32_t node) const {
    return node < member_.nodes ? pairs_ + node : any_table_;
  }
  HEALFFT_HD ComplexPair<T> load(int32_t node) const { return *address(node); }

  HEALFFT_HD ComplexPair<Real> sums_of(int32_t node, ComplexPair<T> loaded, const NodeFactors<Real>& factors) const {
    if (node >= member_.nodes) loaded = {};
    const Complex<Real> north = loaded.first.template as<Real>();
    const Complex<Real> south = loaded.second.template as<Real>();
    return scaled({north + south, north - south}, factors);
  }

  HEALFFT_HD void store_sums(int32_t node, ComplexPair<Real> sums, const NodeFactors<Real>& factors) const {
    const auto [even, odd] = scaled(sums, factors);
    const Stored stored{(even + odd).template as<T>(), (even - odd).template as<T>()};
    if (node < member_.nodes) pairs_[node] = stored;
  }

 private:
  using Stored = ComplexPair<T>;

  HEALFFT_HD ComplexPair<Real> scaled(ComplexPair<Real> sums, const NodeFactors<Real>& factors) const {
    const Node<Real>& node = factors.node;
    const Real factor = factors.weight * (has_spin_ ? node.spin_factor : 1) *
                        (member_.distance > 0 ? node.cosecant : 1) * (member_.distance > 1 ? node.cosecant : 1);
    return {factor * sums.first, factor * node.odd_factor * sums.second};
  }

  static_assert(sizeof(Stored) <= sizeof(Node<Real>));

  Stored* pairs_;
  const Stored* any_table_;
  Member member_;
  bool has_spin_;
};

}  // namespace healfft::core
