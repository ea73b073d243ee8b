#include "src/transfer_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numbers>
#include <utility>

#include "src/node_choice.hpp"
#include "src/ring_weights.hpp"

namespace healfft::core {
namespace {

static_assert(HEALFFT_MAX_NSIDE <= UINT16_MAX, "Site::quarter");

// Sites with their latitudes, from the equator to the pole.
struct Sites {
  std::vector<Site> sites;
  std::vector<Latitude> latitudes;
};

struct PlacedSite {
  long double position;
  Site site;
};

int32_t columns_at(const PlanSpec& spec, const Geometry& geometry, const Latitude& latitude) {
  return geometry.columns_up_to(latitude.highest_order(spec.lmax, spec.spin));
}

Sites ring_sites(const PlanSpec& spec, const Geometry& geometry) {
  std::map<int32_t, Site, std::greater<>> by_pair;
  for (const Ring& ring : geometry.rings()) {
    Site& site = by_pair[pair_number(spec.nside, ring.number)];
    (ring.number <= 2 * spec.nside ? site.north : site.south) = 2 * ring.first_mode;
  }

  const std::vector<double> weights = spec.ring_weights ? ring_weights(spec.nside) : std::vector<double>{};
  const double pixel_area = 4 * std::numbers::pi / static_cast<double>(pixel_count(spec.nside));
  Sites rings;
  for (auto& [pair, site] : by_pair) {
    rings.latitudes.push_back(Latitude::of_ring(spec.nside, pair));
    site.quarter = static_cast<uint16_t>(ring_quarter(spec.nside, pair));
    site.quadrature = pixel_area * (spec.ring_weights ? 1 + weights[pair - 1] : 1);
    site.columns = columns_at(spec, geometry, rings.latitudes.back());
    rings.sites.push_back(site);
  }
  return rings;
}

Sites node_sites(const PlanSpec& spec, const Geometry& geometry, const std::vector<Latitude>& latitudes) {
  Sites nodes{{}, latitudes};
  for (const Latitude& latitude : latitudes) {
    const auto north = static_cast<int64_t>(4 * nodes.sites.size());
    nodes.sites.push_back({north, north + 2, 1, columns_at(spec, geometry, latitude)});
  }
  return nodes;
}

const Site* upload_padded(Backend& backend, std::vector<Site> sites, int32_t multiple) {
  sites.resize(round_up<size_t>(sites.size(), multiple));
  return backend.upload(sites);
}

// The sites and, as far as a window reaches, their images beyond the equator and the pole.
std::vector<PlacedSite> with_images(const Sites& sources, const ResamplingGrid& grid) {
  std::vector<PlacedSite> placed;
  for (size_t i = 0; i < sources.sites.size(); ++i) {
    const long double position = grid.position(sources.latitudes[i]);
    placed.push_back({position, sources.sites[i]});
    if (position < grid.half_width) {
      placed.push_back({-position, sources.sites[i]});
      std::swap(placed.back().site.north, placed.back().site.south);
    }
    if (grid.size - position < grid.half_width) {
      placed.push_back({2 * grid.size - position, sources.sites[i]});
      placed.back().site.mirrored = 1;
    }
  }
  std::sort(placed.begin(), placed.end(), [](const auto& a, const auto& b) { return a.position < b.position; });
  return placed;
}

TransferMatrix resampling_matrix(Backend& backend, const ResamplingGrid& grid, const Sites& from, const Sites& to,
                                 int64_t& multiply_adds) {
  const std::vector<PlacedSite> sources = with_images(from, grid);
  const auto first_from = [&](long double position) {
    const auto before = [&](const PlacedSite& source) { return source.position < position; };
    return static_cast<int32_t>(std::partition_point(sources.begin(), sources.end(), before) - sources.begin());
  };

  const int32_t tile = backend.traits().band_sinks;
  const auto sink_count = static_cast<int32_t>(to.sites.size());
  std::vector<Band> bands;
  std::vector<double> weights;
  multiply_adds = 0;
  for (int32_t first_sink = 0; first_sink < sink_count; first_sink += tile) {
    const int32_t sinks = std::min(tile, sink_count - first_sink);
    const int32_t first = first_from(grid.position(to.latitudes[first_sink]) - grid.half_width);
    const int32_t end = first_from(grid.position(to.latitudes[first_sink + sinks - 1]) + grid.half_width);
    const Band band{static_cast<int64_t>(weights.size()), first, round_up(end - first, kBandMultiple),
                    to.sites[first_sink].columns};
    bands.push_back(band);
    weights.resize(weights.size() + static_cast<size_t>(band.sources) * tile);
    for (int32_t sink = 0; sink < sinks; ++sink) {
      const long double position = grid.position(to.latitudes[first_sink + sink]);
      for (int32_t source = first; source < end; ++source) {
        weights[band.first_weight + int64_t{source - first} * tile + sink] =
            grid.weight(position - sources[source].position);
      }
    }
    multiply_adds += int64_t{4} * tile * band.sources * band.columns;
  }

  // Bands are rounded up, and a kernel may read two rounds ahead.
  weights.resize(weights.size() + static_cast<size_t>(kBandMultiple) * tile);
  std::vector<Site> source_sites(sources.size() + size_t{3} * kBandMultiple);
  std::transform(sources.begin(), sources.end(), source_sites.begin(), [](const auto& source) { return source.site; });
  return {backend.upload(source_sites), upload_padded(backend, to.sites, tile),    backend.upload(bands),
          backend.upload(weights),      static_cast<int32_t>(source_sites.size()), sink_count};
}

}  // namespace

TransferPlan plan_transfer(const PlanSpec& spec, const Geometry& geometry, Backend& backend) {
  const Sites rings = ring_sites(spec, geometry);
  const NodeChoice choice = choose_nodes(spec, backend.traits(), rings.latitudes, geometry.order_list());
  const Sites nodes = node_sites(spec, geometry, choice.nodes);

  TransferPlan plan;
  plan.nodes = choice.nodes;
  for (const Site& site : nodes.sites) plan.node_columns.push_back(site.columns);
  if (choice.grid) {
    plan.to_nodes = resampling_matrix(backend, *choice.grid, rings, nodes, plan.multiply_adds);
    plan.to_rings = resampling_matrix(backend, *choice.grid, nodes, rings, plan.multiply_adds);
    return plan;
  }
  const Site* ring_table = upload_padded(backend, rings.sites, TransposeModes::kSites);
  const Site* node_table = upload_padded(backend, nodes.sites, TransposeModes::kSites);
  const auto count = static_cast<int32_t>(rings.sites.size());
  plan.to_nodes = {ring_table, node_table, nullptr, nullptr, count, count};
  plan.to_rings = {node_table, ring_table, nullptr, nullptr, count, count};
  return plan;
}

}  // namespace healfft::core
