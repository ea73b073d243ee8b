#include "src/split/scatter.hpp"

#include <algorithm>

namespace healfft::core {
namespace {

RealArray take_piece(const SplitPlan& plan, Carver& carver) {
  return {carver.take(plan.piece_reals() * plan.spec().real_bytes()), plan.spec().precision};
}

// Calls visit(first, count) for each piece of one holder's share.
template <class Visit>
void for_each_piece(const SplitPlan& plan, const ScatterJob& job, int32_t holder, Visit visit) {
  const int64_t total = job.items * job.shares.shape(holder).reals();
  for (int64_t first = 0; first < total; first += plan.piece_reals()) {
    visit(first, static_cast<int32_t>(std::min<int64_t>(total - first, plan.piece_reals())));
  }
}

struct Piece {
  int32_t holder;
  int64_t first;
  int32_t count;
  RealArray memory;
};

// Between the piece and the job's input, or else its output.
void pack(const SplitPlan& plan, const Link& link, const ScatterJob& job, const Piece& piece, bool unpack) {
  const bool is_whole = unpack == job.gather;
  const ItemShape shape = job.shares.shape(piece.holder);
  const PackShare sweep{is_whole ? batch_fields(plan.spec(), job.shares.whole_shape(), job.whole)
                                 : batch_fields(plan.spec(), shape, job.share),
                        is_whole ? job.shares.runs(piece.holder, job.on_host) : nullptr,
                        job.shares.run_count(piece.holder),
                        is_whole ? job.shares.order(piece.holder) : WholeOrder{},
                        shape.component_reals(),
                        piece.first,
                        piece.count,
                        piece.memory,
                        unpack};
  if (!job.on_host) return link.run(sweep);
  for (int32_t task = 0; task < sweep.tasks().count; ++task) sweep(SerialTeam{}, task, 0);
}

// Runs on the root and on the share's holder, which may be one rank.
void move_share(const SplitPlan& plan, const Link& link, const ScatterJob& job, int32_t holder, RealArray memory) {
  const int32_t rank = plan.transport().rank;
  const int32_t sender = job.gather ? holder : job.root;
  const int32_t receiver = job.gather ? job.root : holder;
  for_each_piece(plan, job, holder, [&](int64_t first, int32_t count) {
    const auto bytes = static_cast<int32_t>(count * plan.spec().real_bytes());
    if (rank == sender) pack(plan, link, job, {holder, first, count, memory}, false);
    if (rank != receiver) link.send(memory.data, bytes, receiver);
    if (rank != sender) link.receive(memory.data, bytes, sender);
    if (rank == receiver) pack(plan, link, job, {holder, first, count, memory}, true);
  });
}

}  // namespace

size_t scatter_workspace_bytes(const SplitPlan& plan, const healfft_call& call) {
  Carver carver;
  if (call.batch > 0) take_piece(plan, carver);
  return carver.bytes();
}

void scatter_or_gather(const SplitPlan& plan, const Link& link, const ScatterJob& job, void* workspace) {
  const Transport& transport = plan.transport();
  Carver carver(workspace);
  const RealArray piece = take_piece(plan, carver);
  for (int32_t holder = 0; holder < transport.ranks; ++holder) {
    if (transport.rank != job.root && transport.rank != holder) continue;
    move_share(plan, job.on_host ? link.without_staging() : link, job, holder, piece);
  }
  if (!job.gather || transport.rank != job.root) return;
  for_each_piece(plan, job, job.shares.nobody(), [&](int64_t first, int32_t count) {
    pack(plan, link, job, {job.shares.nobody(), first, count, {}}, true);
  });
}

}  // namespace healfft::core
