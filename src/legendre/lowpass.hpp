// Iterates an analysis between ring modes, with no Legendre pass.
#pragma once

#include <cstdint>
#include <memory>

#include "src/base/workspace.hpp"
#include "src/legendre/lowpass_kernels.hpp"
#include "src/legendre/lowpass_tree.hpp"

namespace healfft::core {

class Lowpass {
 public:
  // The tables that a pass fills once, and the scratch of its iterations.
  struct Arrays {
    LowpassTree tree;
    WignerTable scalar;  // each has values only if the plan has such fields
    WignerTable pair;
    ComplexDouble* moments = nullptr;
  };

  // Whether it can serve an SHT, and takes less time than two Legendre passes of `legendre_multiply_adds` each. The
  // aliasing between its steps needs every order, so ranks ask about the whole SHT, and each makes one for its orders.
  static bool suits(const PlanSpec& spec, const Geometry& geometry, int64_t legendre_multiply_adds);
  // HEALPix's belt integrates the orders above this one exactly, so no iteration changes them: they are settled.
  static int32_t last_unsettled_order(const PlanSpec& spec, const Geometry& geometry);

  Lowpass(const PlanSpec& spec, const Geometry& geometry, std::unique_ptr<const LowpassKernels> kernels,
          Backend& backend);

  int32_t levels() const { return static_cast<int32_t>(tree_.level_starts.size()) - 1; }
  int32_t slabs() const;

  Arrays take_arrays(int32_t items, Carver& carver) const;
  void fill_tables(healfft_stream stream, const Arrays& arrays, bool is_adjoint) const;

  // With A for AliasModes, and n and w for the rings' lengths and weights,
  //   A next = start + estimate - A n S S^T w estimate,   or for the adjoint with n and w swapped.
  // `start` and `estimate` are each A times something. The settled orders take no part, in A either.
  struct Step {
    RealArray start;
    RealArray estimate;
    RealArray next;
    int32_t items;
    bool is_adjoint;
  };
  void iterate(healfft_stream stream, const Arrays& arrays, const Step& step) const;
  void copy_settled(healfft_stream stream, RealArray from, RealArray to, int32_t fields) const;

 private:
  void run_slab(healfft_stream stream, const LowpassSlab& slab) const;
  int32_t slab_columns() const;
  WignerTable plan_wigner_layout(Backend& backend) const;
  WignerTable plan_wigner_starts(WignerTable table, int32_t spin, Backend& backend) const;

  const PlanSpec& spec_;
  const Geometry& geometry_;
  std::unique_ptr<const LowpassKernels> kernels_;
  int32_t mmax_;  // like the next, without the settled orders
  int32_t columns_;
  LowpassTreePlan tree_;
  WignerTable scalar_;  // without values; each has starts only if the plan has such fields
  WignerTable pair_;
};

}  // namespace healfft::core
