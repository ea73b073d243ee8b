// Split plans and their calls, through the C API. An unexpected status throws.
#pragma once

#include <gtest/gtest.h>
#include <healfft/healfft_mpi.h>

#include <functional>
#include <memory>
#include <optional>

#include "mpi/world.h"
#include "support/device.h"
#include "support/plan.h"

namespace healfft_test {

using Numbers = std::vector<int64_t>;

// A rule for a caller's own split: the rank that holds a ring or an order. Without one, the library deals.
using Owner = std::function<int(int64_t)>;

struct Split {
  Owner ring_owner = {};
  Owner order_owner = {};
  int32_t exchange = HEALFFT_MPI_EXCHANGE_AUTO;
};

Numbers held_by(int rank, const Owner& owner, int64_t first, int64_t last);
// Rules for rings and for orders that are as uneven as a caller's can be.
std::vector<Split> awkward_splits(const Spec& spec);

// HEALPix's rings count from 1, and those of other grids from 0.
inline int64_t first_ring(const Spec& spec) { return spec.grid == nullptr ? 1 : 0; }

enum class Kind { kMap, kAlm };
inline Kind input_kind(Op op) { return reads_maps(op) ? Kind::kMap : Kind::kAlm; }
inline Kind output_kind(Op op) { return reads_maps(op) ? Kind::kAlm : Kind::kMap; }

class SplitPlan {
 public:
  SplitPlan(int32_t backend, const Spec& spec, const Split& split = {}, MPI_Comm comm = MPI_COMM_WORLD);
  // Takes over a plan that was made for `spec`.
  SplitPlan(int32_t backend, const Spec& spec, healfft_mpi_plan* made);

  const healfft_mpi_plan* get() const { return plan_.get(); }
  int32_t backend() const { return backend_; }
  const Spec& spec() const { return spec_; }
  int64_t query(int32_t key, int rank = HEALFFT_MPI_THIS_RANK) const;
  Numbers rings(int rank = HEALFFT_MPI_THIS_RANK) const;
  Numbers orders(int rank = HEALFFT_MPI_THIS_RANK) const;

  // These follow from the lists alone, without the library's help.
  Shape whole_shape(Kind kind) const;
  Shape share_shape(Kind kind) const;
  // The place in a whole component of each scalar of this rank's.
  Numbers places(Kind kind) const;
  // Of any number of whole components.
  Values share_of(Kind kind, View whole) const;

 private:
  int32_t backend_;
  Spec spec_;
  std::unique_ptr<healfft_mpi_plan, void (*)(healfft_mpi_plan*)> plan_{nullptr, healfft_mpi_plan_destroy};
};

// An array that is NULL if it is empty, as a rank may pass it.
class ShareArray : public Array {
 public:
  ShareArray(const SplitPlan& plan, const Shape& shape, const Call& call, int64_t gap);

  void* pointer() const { return buffer().size() == 0 ? nullptr : buffer().data(); }
  int64_t stride() const { return stride_; }

 private:
  int64_t stride_;
};

// The arguments of an operator or a solve, for tests to alter.
struct SplitArguments {
  Op op;
  healfft_stream stream;
  const healfft_mpi_plan* plan;
  const void* in;
  void* out;
  healfft_call call;
  healfft_solve_options options;
  healfft_solve_report* reports;
};
healfft_status invoke(const SplitArguments& arguments);

// Gives `call` a workspace of exactly the size that the library asks for, unless `options` says none.
void add_workspace(const SplitPlan& plan, const Call& options, healfft_call& call, std::optional<Buffer>& workspace,
                   Op op = Op::kForward);

// A call with this rank's shares in place. `input`, and the arrays in `call`, are the whole ones.
class SplitJob {
 public:
  SplitJob(const SplitPlan& plan, Op op, View input, const Call& call = {});

  SplitArguments arguments() const;
  // Runs the call without waiting for its stream; throws if an input or any guard was written.
  Values run() const;
  bool wrote_nothing() const { return output_.buffer().is_clear(); }
  const ShareArray& output() const { return output_; }
  const std::vector<healfft_solve_report>& reports() const { return reports_; }

 private:
  const SplitPlan& plan_;
  Op op_;
  Stream stream_;
  Values input_values_;
  ShareArray input_;
  ShareArray output_;
  std::optional<Array> pixel_factors_;
  std::optional<Array> l_factors_;
  std::optional<Buffer> workspace_;
  healfft_call call_ = healfft_default_call();
  healfft_solve_options options_;
  mutable std::vector<healfft_solve_report> reports_;
};

// Collective. The relative error of all the ranks' shares together.
double error_over_ranks(View actual, View expected);

// Collective. On random input, against the library without MPI, over all the ranks' shares together.
void expect_matches_one_process(const SplitPlan& plan, const Plan& whole, Op op, Call call = {});
void expect_operators_match_one_process(const SplitPlan& plan, const Call& call = {});

// Collective. As is_refusal(), and every rank has the same message.
testing::AssertionResult is_refusal_everywhere(healfft_status status, const std::vector<std::string>& words,
                                               healfft_status expected = HEALFFT_ERROR_INVALID_ARGUMENT);

inline std::string rank_name(int rank) { return "rank " + std::to_string(rank); }

}  // namespace healfft_test
