#include "src/legendre/transfer_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "kernels/portable/legendre/recurrence.hpp"
#include "src/base/parallel.hpp"
#include "src/legendre/node_choice.hpp"

namespace healfft::core {
namespace {

struct PlannedSite {
  Site site;
  Latitude latitude;
  std::array<double, kWeightings> weights{1, 1, 1};
  long double position = 0;  // on the resampling grid
  bool beyond_pole = false;
};

// From the equator to the pole.
using Sites = std::vector<PlannedSite>;

Sites ring_sites(const Geometry& geometry) {
  const auto offset_of = [&](int32_t ring) {
    return ring == kNoRing ? kAbsent : 2 * geometry.rings()[ring].first_mode;
  };
  Sites rings;
  for (const RingPair& pair : geometry.pairs()) {
    const GridRing& ring = geometry.grid().rings[pair.either()];
    const Site site{offset_of(pair.north), offset_of(pair.south), geometry.columns_at(ring.latitude), {}};
    rings.push_back({site, ring.latitude, {1, ring.weight, -ring.length * ring.weight}});
  }
  return rings;
}

Sites node_sites(const Geometry& geometry, const std::vector<Latitude>& latitudes) {
  Sites nodes;
  for (const Latitude& latitude : latitudes) {
    const auto north = static_cast<int64_t>(4 * nodes.size());
    nodes.push_back({{north, north + 2, geometry.columns_at(latitude), {}}, latitude});
  }
  return nodes;
}

SiteList upload_sites(Backend& backend, Precision arithmetic, const Sites& planned, size_t padded_count) {
  std::vector<Site> sites(padded_count, kNoSite);
  std::vector<double> factors(padded_count * kWeightings * 2);
  for (size_t i = 0; i < planned.size(); ++i) {
    sites[i] = planned[i].site;
    for (size_t row = 0; row < size_t{2} * kWeightings; ++row) {
      const double weight = planned[i].weights[row / 2];
      factors[row * padded_count + i] = row % 2 == 1 && planned[i].beyond_pole ? -weight : weight;
    }
  }
  return {backend.upload(sites), backend.upload_reals(factors, arithmetic), static_cast<int32_t>(padded_count)};
}

// Adds the sites' images beyond the equator and the pole, as far as a window reaches.
Sites with_images(const Sites& sites, const ResamplingGrid& grid) {
  Sites all = sites;
  for (const PlannedSite& original : sites) {
    if (original.position < grid.half_width) {
      PlannedSite& image = all.emplace_back(original);
      image.position = -original.position;
      std::swap(image.site.north, image.site.south);
    }
    if (grid.size - original.position < grid.half_width) {
      PlannedSite& image = all.emplace_back(original);
      image.position = 2 * grid.size - original.position;
      image.beyond_pole = true;
    }
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.position < b.position; });
  return all;
}

struct Fillers {
  int32_t first = 0;
  int32_t count = 0;
};

// A group of nodes shares one form of the recurrence, and each form loses digits at the other's end of the meridian.
// So if the group where the forms change reaches near either end, nodes with no weight fill up its equatorial part.
Fillers add_fillers(std::vector<Latitude>& nodes) {
  const auto equatorial = [](const Latitude& node) { return 2 * node.cosine * node.cosine <= 1; };
  const auto first = static_cast<int32_t>(std::ranges::partition_point(nodes, equatorial) - nodes.begin());
  const int32_t end = round_up(first, kNodeGroup);
  if (first == end) return {};
  const auto near_an_end = [](const Latitude& node) { return std::abs(node.cosine * node.cosine - 0.5L) > 0.4L; };
  const auto group_end = nodes.begin() + std::min<int64_t>(end, std::ssize(nodes));
  if (std::none_of(nodes.begin() + end - kNodeGroup, group_end, near_an_end)) return {};
  constexpr long double kCosine = 0.70710678L;  // just equatorial
  nodes.insert(nodes.begin() + first, end - first, Latitude{kCosine, 1 - kCosine});
  return {first, end - first};
}

bool has_every_mirror(const RingGrid& grid) {
  return std::ranges::all_of(grid.rings,
                             [](const GridRing& ring) { return ring.mirror != kNoRing || ring.is_equator(); });
}

// Only a belt's shift moves whole memory sectors by column. Other rings share theirs through the cache, which in single
// arithmetic has proved to cost less than a transpose.
bool shifts_well_by_column(Precision arithmetic, const RingGrid& grid) {
  if (arithmetic == Precision::kFloat) return true;
  int64_t pixels = 0;
  for (const GridRing& ring : grid.rings) pixels += grid.is_belt_length(ring.length) ? ring.length : 0;
  return 2 * pixels >= grid.pixels;
}

TransferMatrix resampling_matrix(const PlanSpec& spec, Backend& backend, const LegendreTraits& traits,
                                 const ResamplingGrid& grid, const Sites& from, const Sites& sinks,
                                 int64_t& multiply_adds) {
  const Sites sources = with_images(from, grid);
  const auto first_from = [&](long double position) {
    const auto before = [&](const PlannedSite& source) { return source.position < position; };
    return static_cast<int32_t>(std::partition_point(sources.begin(), sources.end(), before) - sources.begin());
  };

  const size_t tile = traits.panel_sinks;
  const size_t interleaved = traits.interleaved_sources;
  std::vector<Panel> panels;
  std::vector<int32_t> ends;  // of each panel's sources, without its padding
  int64_t weight_count = 0;
  multiply_adds = 0;
  for (size_t first_sink = 0; first_sink < sinks.size(); first_sink += tile) {
    const size_t end_sink = std::min(first_sink + tile, sinks.size());
    const int32_t first = first_from(sinks[first_sink].position - grid.half_width);
    ends.push_back(first_from(sinks[end_sink - 1].position + grid.half_width));
    const Panel panel{weight_count, first, round_up(ends.back() - first, kPanelMultiple),
                      sinks[first_sink].site.columns};
    panels.push_back(panel);
    weight_count += panel.sources * static_cast<int64_t>(tile);
    multiply_adds += int64_t{4} * panel.sources * panel.columns * static_cast<int64_t>(tile);
  }

  constexpr int64_t kWeightsForAThread = 50'000;  // a few milliseconds, which pays for starting it
  const auto threads =
      static_cast<int32_t>(std::min<int64_t>(usable_threads(spec.threads), weight_count / kWeightsForAThread));
  std::vector<double> weights(weight_count);
  parallel_for(threads, std::ssize(panels), [&](int64_t index, int32_t /*thread*/) {
    const Panel& panel = panels[index];
    const size_t first_sink = index * tile;
    for (int32_t source = panel.first_source; source < ends[index]; ++source) {
      const size_t row = source - panel.first_source;
      double* origin = &weights[panel.first_weight + row / interleaved * interleaved * tile + row % interleaved * 2];
      for (size_t i = 0; i < std::min(tile, sinks.size() - first_sink); ++i) {
        origin[i / 2 * 2 * interleaved + i % 2] =
            grid.weight(sinks[first_sink + i].position - sources[source].position);
      }
    }
  });

  const Precision arithmetic = spec.arithmetic();
  return {upload_sites(backend, arithmetic, sources, sources.size() + kPanelMultiple),
          upload_sites(backend, arithmetic, sinks, round_up(sinks.size(), tile)), backend.upload(panels),
          backend.upload_reals(weights, arithmetic)};
}

}  // namespace

TransferPlan plan_transfer(const PlanSpec& spec, const Geometry& geometry, const LegendreTraits& traits,
                           Backend& backend) {
  const Precision arithmetic = spec.arithmetic();
  Sites rings = ring_sites(geometry);
  std::vector<Latitude> ring_latitudes;
  for (const PlannedSite& ring : rings) ring_latitudes.push_back(ring.latitude);
  NodeChoice choice = choose_nodes(spec, traits, geometry, ring_latitudes);
  const Fillers fillers = geometry.grid().is_spread ? Fillers{} : add_fillers(choice.nodes);
  Sites nodes = node_sites(geometry, choice.nodes);
  for (int32_t i = fillers.first; i < fillers.first + fillers.count; ++i) {
    nodes[i].weights = {};
    if (choice.grid) continue;
    Site& absent = rings.insert(rings.begin() + i, nodes[i])->site;  // a transpose pairs each node with a ring
    absent.north = absent.south = kAbsent;
  }

  TransferPlan plan;
  plan.nodes = choice.nodes;
  plan.block_steps = choice.block_steps;
  for (const PlannedSite& node : nodes) plan.node_columns.push_back(node.site.columns);
  if (choice.grid) {
    for (PlannedSite& ring : rings) ring.position = choice.grid->position(ring.latitude);
    for (PlannedSite& node : nodes) node.position = choice.grid->position(node.latitude);
    plan.to_nodes = resampling_matrix(spec, backend, traits, *choice.grid, rings, nodes, plan.multiply_adds);
    plan.to_rings = resampling_matrix(spec, backend, traits, *choice.grid, nodes, rings, plan.multiply_adds);
    if (spec.points) {
      plan.to_nodes.column_factors = plan.to_rings.column_factors =
          backend.upload_reals(order_deconvolution(spec, geometry.order_list()), arithmetic);
    }
    return plan;
  }
  const size_t padded_count = round_up<size_t>(rings.size(), kTransposedSites);
  plan.to_nodes = {upload_sites(backend, arithmetic, rings, padded_count),
                   upload_sites(backend, arithmetic, nodes, padded_count)};
  plan.to_rings = {plan.to_nodes.sinks, plan.to_nodes.sources};

  if (spec.owns_modes() && !spec.is_split && fillers.count == 0 && has_every_mirror(geometry.grid()) &&
      spec.tuning.fuse_transpose.value_or(traits.shifts_by_column &&
                                          shifts_well_by_column(arithmetic, geometry.grid()))) {
    for (const Ring& ring : geometry.rings()) {
      for (double& weight : rings[ring.slot / 2].weights) weight /= ring.on_equator ? 2 : 1;
    }
    plan.folded_rings = upload_sites(backend, arithmetic, rings, padded_count);
  }
  return plan;
}

}  // namespace healfft::core
