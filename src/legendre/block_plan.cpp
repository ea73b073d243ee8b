#include "src/legendre/block_plan.hpp"

#include <algorithm>

#include "kernels/portable/legendre/kernel_set.hpp"
#include "src/legendre/block_interpolation.hpp"

namespace healfft::core {
namespace {

// Lists the blocks and segments of one series after another.
struct BlockLists {
  const BlockLevels& layout;
  const BlockTables& tables;
  std::vector<LevelStart> level_starts;
  std::vector<StepBlock> blocks = {};
  std::vector<int32_t> lowest_segments = {};
  std::vector<Segment> segments = {};
  int64_t anchors = 0;
  int64_t rows = 0;

  void add(int32_t index, const Series& series) {
    const std::vector<int32_t> levels = layout.levels_of(series.m);
    const double least_turning = least_turning_order(series.m);
    for (int32_t end_chunk = series.chunks, count = 0; end_chunk > 0; end_chunk -= kSegmentChunks, ++count) {
      Segment segment{rows, index, end_chunk - kSegmentChunks};
      segment.end_inner = layout.first_inner();
      if (const int32_t block = count / tables.segments_in_block(); block < std::ssize(levels)) {
        if (count % tables.segments_in_block() == 0) add_block(levels[block]);
        segment.block = static_cast<int32_t>(blocks.size()) - 1;
        segment.first_coarse = level_starts[levels[block]].first_coarse;
        segment.end_inner = blocks.back().end_inner;
      }
      const int32_t end_degree = series.m + 2 * end_chunk * kChunkSteps;
      const int32_t reached = std::min(series.nodes, layout.nodes_down_to(least_turning / end_degree));
      segment.tiles = ceil_div(tables.row_of(segment, reached), kBlockTile);
      rows += int64_t{segment.tiles} * kBlockTile;
      segments.push_back(segment);
    }
  }

  void add_block(int32_t level) {
    blocks.push_back({anchors - layout.first_inner(), level_starts[level].first_patch, layout.end_inner(level)});
    lowest_segments.push_back(static_cast<int32_t>(segments.size()) + tables.segments_in_block() - 1);
    anchors += layout.end_inner(level) - layout.first_inner();
  }
};

}  // namespace

BlockJob BlockPlan::job_of(const SeriesJob& series) const {
  const int32_t first = series.first_series;
  const int32_t end = first + series.series_count;
  return {series,
          tables,
          first_block[first],
          first_block[end] - first_block[first],
          first_block[first + 1] - first_block[first],
          first_segment[first],
          first_segment[end] - first_segment[first]};
}

BlockPlan plan_blocks(const PlanSpec& spec, const TransferPlan& transfer, const Recurrence& recurrence,
                      const std::vector<Series>& series, const std::vector<Node<double>>& nodes,
                      const LegendreKernels& kernels, Backend& backend) {
  if (transfer.block_steps == 0) return {};
  const BlockLevels layout(spec, transfer.nodes, transfer.block_steps);
  if (layout.levels() == 0) return {};

  BlockPlan plan;
  BlockTables& tables = plan.tables;
  tables.steps = layout.steps();
  tables.first_inner = layout.first_inner();
  tables.end_easy_node = recurrence.end_easy_node;
  std::vector<double> t(nodes.size());
  std::ranges::transform(nodes, t.begin(), &Node<double>::t);
  BlockLists lists{layout, tables, plan_block_interpolation(spec, layout, std::move(t), backend, tables)};
  plan.first_block = plan.first_segment = {0};
  for (int32_t index = 0; index < recurrence.series_count; ++index) {
    lists.add(index, series[index]);
    plan.first_block.push_back(static_cast<int32_t>(lists.blocks.size()));
    plan.first_segment.push_back(static_cast<int32_t>(lists.segments.size()));
    const BlockLevels::Work work = layout.work_of(series[index].m);
    const auto spared = static_cast<int64_t>(work.spared - work.coarse - work.refinement - work.interpolation);
    plan.spared_steps += spared;
    plan.spared_member_steps += series[index].members * spared;
  }
  tables.first_block = backend.upload(plan.first_block);
  tables.first_segment = backend.upload(plan.first_segment);
  tables.blocks = backend.upload(lists.blocks);
  tables.segments = backend.upload(lists.segments);
  tables.lowest_segment = backend.upload(lists.lowest_segments);
  tables.anchors = backend.allocate<StartState<double>>(lists.anchors);
  tables.states = backend.allocate<StartState<double>>(lists.rows);
  tables.starts = backend.allocate<uint8_t>(lists.rows);

  kernels.load_blocks();
  const int32_t node_groups = round_up(recurrence.node_count, kBlockTile) / kNodeGroup;
  kernels.run(backend.planning_stream(), FillNodeRows{recurrence, tables, {recurrence.series_count, node_groups}});
  kernels.run(backend.planning_stream(), FillCoarseRows{recurrence, tables, {plan.first_block.back(), tables.steps}});
  backend.wait(backend.planning_stream());
  return plan;
}

}  // namespace healfft::core
