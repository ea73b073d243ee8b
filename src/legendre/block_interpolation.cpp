#include "src/legendre/block_interpolation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "src/base/parallel.hpp"
#include "src/points/window.hpp"

namespace healfft::core {
namespace {

constexpr long double kHalfTurn = std::numbers::pi_v<long double>;
static_assert(kSamplesOfANode == kWidestWindow);

Window sample_window() { return window_for(kSamplesOfANode, 2); }

long double exact_t(double stored) { return stored < 0 ? 1.0L + stored : stored; }

// t = bottom + (top - bottom) sin^2(angle / 2). Coarse point j has the angle (j + 1/2) 2 pi / K, and sample i the angle
// (i - 8 + 1/2) pi / K.
struct Interval {
  long double bottom;
  long double top;

  long double t_at(long double angle) const { return bottom + (top - bottom) * std::pow(std::sin(angle / 2), 2); }

  // Its whole part is the first of a node's samples.
  long double place_of(long double t, int32_t steps) const {
    const long double angle = 2 * std::atan2(std::sqrt(t - bottom), std::sqrt(std::max(top - t, 0.0L)));
    return angle * steps / kHalfTurn + 0.5L;
  }
};

// A cosine transform, a division by the window's spectrum, and the cosine series at the samples.
void plan_matrices(Backend& backend, BlockTables& tables) {
  const int32_t turn = 4 * tables.steps;
  std::vector<long double> cosines(turn);
  for (int32_t i = 0; i < turn; ++i) cosines[i] = std::cos(2 * kHalfTurn * i / turn);
  const int32_t points = tables.points();
  std::vector<long double> at_points(static_cast<size_t>(points) * points / 2);
  for (int32_t k = 0; k < points; ++k) {
    const long double gain =
        (k == 0 ? 1 : 2) / (points * window_spectrum(sample_window(), k * kHalfTurn / tables.steps));
    for (int32_t j = 0; j < points / 2; ++j) at_points[j * points + k] = gain * cosines[k * (4 * j + 2) % turn];
  }

  tables.refine = {nullptr, points / 2, tables.samples() / 2};
  tables.coarsen = {nullptr, tables.refine.outs, tables.refine.ins};
  std::vector<double> refine(size_t{2} * tables.refine.ins * tables.refine.outs);
  std::vector<double> coarsen(refine.size());
  std::vector<long double> at_sample(points);
  for (int32_t i = 0; i < tables.refine.outs; ++i) {
    for (int32_t k = 0; k < points; ++k) at_sample[k] = cosines[k * std::abs(2 * i + 1 - kSamplesOfANode) % turn];
    for (int32_t j = 0; j < tables.refine.ins; ++j) {
      for (const int32_t parity : {0, 1}) {
        long double entry = 0;
        for (int32_t k = parity; k < points; k += 2) entry += at_sample[k] * at_points[j * points + k];
        refine[tables.refine.index(i, j) + parity] = static_cast<double>(entry);
        coarsen[tables.coarsen.index(j, i) + parity] = static_cast<double>(entry);
      }
    }
  }
  tables.refine.entries = backend.upload(refine);
  tables.coarsen.entries = backend.upload(coarsen);
}

// Each point has two rows. The form changes at a whole group of rows, as it does for nodes.
void add_coarse_rows(const Interval& interval, int32_t steps, std::vector<double>& t) {
  bool is_polar = false;
  for (int32_t row = 0; row < steps; row += 2) {
    const long double exact = interval.t_at((row + 1) * kHalfTurn / steps);
    if (row % kNodeGroup == 0) is_polar = exact > 0.5L;
    t.insert(t.end(), 2, static_cast<double>(is_polar ? exact - 1 : exact));
  }
}

// `places` has those of the level's inner nodes.
void add_patches(const std::vector<long double>& places, int32_t samples, int32_t& quads, std::vector<Patch>& patches) {
  int32_t covered = 0;
  for (auto first = places.begin(); first != places.end(); first += kPatchNodes) {
    const auto [least, most] = std::minmax_element(first, first + kPatchNodes);
    const int32_t begin = std::min(static_cast<int32_t>(*least) / 2 * 2, covered);
    const int32_t end = first + kPatchNodes == places.end() ? samples : static_cast<int32_t>(*most) + kSamplesOfANode;
    const int32_t count = std::max(kLeastPatchSamples, round_up(end - begin, kPatchMultiple));
    const Patch patch{quads, static_cast<int16_t>(std::min(begin, samples - count)), static_cast<int16_t>(count)};
    patches.push_back(patch);
    quads += patch.pitch() * kPatchNodes / Patch::kQuad;
    covered = patch.first_sample + patch.samples;
  }
}

void fill_weights(const WindowTable& window, const std::vector<long double>& places, const Patch* patches,
                  std::vector<double>& weights) {
  for (int32_t node = 0; node < std::ssize(places); ++node) {
    const Patch& patch = patches[node / kPatchNodes];
    const auto first = static_cast<int32_t>(places[node]);
    double own[kSamplesOfANode];
    window.evaluate(static_cast<double>(2 * (places[node] - first) - 1), own);
    for (int32_t i = 0; i < kSamplesOfANode; ++i)
      weights[patch.weight_index(first - patch.first_sample + i, node % kPatchNodes)] = own[i];
  }
}

}  // namespace

std::vector<LevelStart> plan_block_interpolation(const PlanSpec& spec, const BlockLevels& layout, std::vector<double> t,
                                                 Backend& backend, BlockTables& tables) {
  plan_matrices(backend, tables);
  t.resize(round_up<size_t>(t.size(), kBlockTile), t.back());

  // Just below the first inner node, so that no interval is empty.
  const long double bottom = 0.99L * exact_t(t[layout.first_inner()]);
  const auto interval_of = [&](int64_t level) {
    return Interval{bottom, exact_t(t[layout.end_inner(static_cast<int32_t>(level)) - 1])};
  };
  std::vector<std::vector<long double>> places(layout.levels());
  for (int32_t level = 0; level < layout.levels(); ++level)
    places[level].resize(layout.end_inner(level) - layout.first_inner());
  const int32_t threads = usable_threads(spec.threads);
  parallel_for(threads, layout.levels(), [&](int64_t level, int32_t /*thread*/) {
    for (size_t i = 0; i < places[level].size(); ++i)
      places[level][i] = interval_of(level).place_of(exact_t(t[layout.first_inner() + i]), layout.steps());
  });

  std::vector<LevelStart> starts;
  std::vector<Patch> patches;
  int32_t quads = 0;
  const int32_t skipped_patches = layout.first_inner() / kPatchNodes;
  for (int32_t level = 0; level < layout.levels(); ++level) {
    starts.push_back({static_cast<int32_t>(patches.size()) - skipped_patches, static_cast<int32_t>(t.size())});
    add_coarse_rows(interval_of(level), layout.steps(), t);
    add_patches(places[level], tables.samples(), quads, patches);
  }
  const WindowTable window = window_table(sample_window());
  std::vector<double> weights(static_cast<size_t>(quads) * Patch::kQuad);
  parallel_for(threads, layout.levels(), [&](int64_t level, int32_t /*thread*/) {
    fill_weights(window, places[level], &patches[starts[level].first_patch + skipped_patches], weights);
  });

  tables.t = backend.upload(t);
  tables.patches = backend.upload(patches);
  tables.weights = backend.upload(weights);
  return starts;
}

}  // namespace healfft::core
