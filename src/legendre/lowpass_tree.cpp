#include "src/legendre/lowpass_tree.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>

namespace healfft::core {
namespace {

constexpr double kLongestReach = 3;  // that of equal boxes, where the error is already below rounding

std::vector<LowpassRing> list_rings(const PlanSpec& spec, const Geometry& geometry, int32_t columns) {
  std::vector<LowpassRing> rings;
  rings.reserve(geometry.rings().size());
  for (int32_t i = 0; i < geometry.ring_total(); ++i) {
    const GridRing& ring = geometry.grid().rings[i];
    const Latitude& latitude = ring.latitude;
    const auto height = static_cast<double>(latitude.cosine);
    // Near the pole the versine has digits that the cosine lacks.
    const auto rest = static_cast<double>(height > 0.5 ? (1.0L - height) - latitude.versine : latitude.cosine - height);
    const double sign = ring.southern ? -1 : 1;
    const long double sine = latitude.sine();
    rings.push_back({.cotangent = static_cast<double>(sign * latitude.cosine / sine),
                     .cosecant = static_cast<double>(1 / sine),
                     .weight = ring.weight,
                     .height = sign * height,
                     .height_rest = sign * rest,
                     .sine = static_cast<double>(sine),
                     .first_mode = geometry.rings()[i].first_mode,
                     .columns = std::min(geometry.rings()[i].columns, columns),
                     .pair = geometry.rings()[i].slot / 2,
                     .highest_order = std::min(latitude.highest_order(spec.lmax, spec.spin), spec.lmax),
                     .length = ring.length});
  }
  return rings;
}

// Boxes of nearly equal numbers of rings, which meet halfway between two rings.
void add_level(std::span<const LowpassRing> rings, int32_t count, std::vector<Box>& boxes) {
  const auto first_ring = [&](int32_t box) {
    return static_cast<int32_t>(std::clamp(box, 0, count) * std::ssize(rings) / count);
  };
  const auto upper_edge = [&](int32_t box) {
    if (box == 0 || box == count) return box == 0 ? 1.0 : -1.0;
    return (rings[first_ring(box) - 1].height + rings[first_ring(box)].height) / 2;
  };
  for (int32_t i = 0; i < count; ++i) {
    Box& box = boxes.emplace_back();
    box.centre = (upper_edge(i) + upper_edge(i + 1)) / 2;
    box.half_width = (upper_edge(i) - upper_edge(i + 1)) / 2;
    box.reach = kLongestReach;
    if (i >= 2) box.reach = std::min(box.reach, (upper_edge(i - 1) - box.centre) / box.half_width);
    if (i + 2 < count) box.reach = std::min(box.reach, (box.centre - upper_edge(i + 2)) / box.half_width);
    box.first_ring = first_ring(i);
    box.end_ring = first_ring(i + 1);
    box.first_near = first_ring(i - 1);
    box.end_near = first_ring(i + 2);
    const auto own = rings.subspan(box.first_ring, box.end_ring - box.first_ring);
    box.columns = std::ranges::max(own, {}, &LowpassRing::columns).columns;
    const auto near = rings.subspan(box.first_near, box.end_near - box.first_near);
    box.first_near_mode = near.front().first_mode;
    box.lowest_near_pair = std::ranges::min(near, {}, &LowpassRing::pair).pair;
  }
}

std::vector<BoxLink> link_boxes(std::span<const int32_t> level_starts, std::vector<Box>& boxes) {
  std::vector<BoxLink> links;
  const auto so_far = [&] { return static_cast<int32_t>(links.size()); };
  for (size_t level = 0; level + 1 < level_starts.size(); ++level) {
    const int32_t first = level_starts[level];
    const int32_t count = level_starts[level + 1] - first;
    const bool is_top = level + 2 == level_starts.size();
    for (int32_t i = 0; i < count; ++i) {
      Box& box = boxes[first + i];
      const auto link = [&](int32_t source, int32_t slot) {
        links.push_back({{slot, boxes[source].columns}, source, first + i});
      };
      box.upward.first = so_far();
      for (int32_t child = 0; child < 2 && level > 0; ++child) {
        link(level_starts[level - 1] + 2 * i + child, level_starts[level - 1] + 2 * i + child);
      }
      box.upward.count = so_far() - box.upward.first;
      box.downward.first = so_far();
      if (!is_top) link(first + count + i / 2, boxes[first + count + i / 2].field_slot);
      for (int32_t other = is_top ? 0 : std::max(i - 3, 0); other < (is_top ? count : std::min(i + 4, count));
           ++other) {
        if (std::abs(other - i) > 1 && (is_top || std::abs(other / 2 - i / 2) <= 1)) link(first + other, first + other);
      }
      box.downward.count = so_far() - box.downward.first;
    }
  }
  Box& root = boxes.back();
  root.downward.first = so_far();
  for (int32_t top = level_starts[level_starts.size() - 2]; top < level_starts.back(); ++top) {
    links.push_back({{top, boxes[top].columns}, top, level_starts.back()});
  }
  root.downward.count = so_far() - root.downward.first;
  return links;
}

}  // namespace

LowpassTreePlan plan_lowpass_tree(const PlanSpec& spec, const Geometry& geometry, int32_t columns, Backend& backend) {
  const std::vector<LowpassRing> rings = list_rings(spec, geometry, columns);
  int32_t top_boxes = ceil_div(geometry.ring_total(), 2 * spec.tuning.leaf_rings.value_or(kLeafRings));
  int32_t levels = 2;
  for (; top_boxes > kMostTopBoxes; ++levels) top_boxes = ceil_div(top_boxes, 2);

  LowpassTreePlan plan{{}, {0}};
  std::vector<Box> boxes;
  for (int32_t level = levels - 1; level >= 0; --level) {
    add_level(rings, top_boxes << level, boxes);
    plan.level_starts.push_back(static_cast<int32_t>(boxes.size()));
  }
  LowpassTree& tree = plan.tree;
  tree.leaves = plan.level_starts[1];
  tree.slots = tree.root = plan.level_starts.back();
  add_level(rings, 1, boxes);
  for (Box& box : std::span(boxes).subspan(tree.leaves)) box.field_slot = tree.slots++;
  tree.total_slot = boxes.back().field_slot;
  const std::vector<BoxLink> links = link_boxes(plan.level_starts, boxes);
  tree.link_count = static_cast<int32_t>(links.size());
  tree.rings = backend.upload(rings);
  tree.boxes = backend.upload(boxes);
  tree.links = backend.upload(links);
  return plan;
}

}  // namespace healfft::core
