// Galewsky, Scott and Polvani's test of a shallow-water model (Tellus A 56, 429, 2004): a bump upsets a balanced jet,
// which rolls up into vortices in six days. Draws their vorticity. It runs on the GPU if there is one.
//
//   shallow_water [lmax = 85] [image = vorticity.ppm]
#include <healfft/healfft.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <span>
#include <string>
#include <vector>

namespace {

using Maps = std::vector<double>;
using Alm = std::vector<std::complex<double>>;

constexpr double kPi = std::numbers::pi;
constexpr double kRadius = 6.37122e6;     // m
constexpr double kRotation = 7.292e-5;    // 1/s
constexpr double kGravity = 9.80616;      // m/s^2
constexpr double kMeanDepth = 1e4;        // m
constexpr double kViscosity = 1e5;        // m^2/s
constexpr double kDuration = 6 * 86400.;  // s

// The fields of a state, one after another. The first two are the coefficients of a wind.
enum Field : uint8_t { kDivergence, kVorticity, kGeopotential };

template <class Vector>
auto fields(Vector& all, size_t size, size_t first, size_t count = 1) {
  return std::span(all).subspan(first * size, count * size);
}

double jet_speed(double latitude) {
  constexpr double kSouth = kPi / 7;
  constexpr double kNorth = kPi / 2 - kSouth;
  if (latitude <= kSouth || latitude >= kNorth) return 0;
  return 80 * std::exp(1 / ((latitude - kSouth) * (latitude - kNorth)) + 4 / std::pow(kNorth - kSouth, 2));
}

double bump_height(double latitude, double longitude) {
  return 120 * std::cos(latitude) * std::exp(-std::pow(3 * longitude, 2) - std::pow(15 * (kPi / 4 - latitude), 2));
}

healfft::Plan make_plan(const healfft_grid& grid, int64_t lmax, int32_t field) {
  healfft_plan_desc desc = healfft_grid_sht_desc(&grid, lmax);
  desc.backend = HEALFFT_BACKEND_AUTO;
  desc.field = field;
  desc.spin = field == HEALFFT_FIELD_WIND ? 1 : 0;
  desc.radius = kRadius;
  return healfft::Plan(desc);
}

class Model {
 public:
  // With this many rings, no product of two fields aliases.
  explicit Model(int64_t lmax)
      : grid_(healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, (3 * lmax + 2) / 2, (3 * lmax + 2) / 2 * 2)),
        scalars_(make_plan(grid_, lmax, HEALFFT_FIELD_REAL)),
        winds_(make_plan(grid_, lmax, HEALFFT_FIELD_WIND)),
        pixels_(scalars_.forward_in_count()),
        modes_(scalars_.forward_out_count()),
        coriolis_(sample([](double latitude, double /*longitude*/) { return 2 * kRotation * std::sin(latitude); })) {}

  [[nodiscard]] const healfft_grid& grid() const { return grid_; }

  [[nodiscard]] Alm initial_state() const {
    Maps wind = sample([](double latitude, double /*longitude*/) { return jet_speed(latitude); });
    wind.resize(2 * pixels_);  // v = 0
    Alm state(3 * modes_);
    winds_.forward(wind, fields(state, modes_, kDivergence, 2));

    // The jet is in balance if the Laplacian of the geopotential cancels the rest of the divergence's tendency.
    const auto geopotential = fields(state, modes_, kGeopotential);
    const Alm unbalanced = tendency(state);
    scalars_.laplacian(-1, fields(unbalanced, modes_, kDivergence), geopotential);
    const Maps rest = sample([](double lat, double lon) { return kGravity * (kMeanDepth + bump_height(lat, lon)); });
    scalars_.forward(rest, geopotential, {.flags = HEALFFT_ACCUMULATE});
    return state;
  }

  // With the wind v, the absolute vorticity eta and the geopotential Phi, and before viscosity:
  //   d divergence / dt = curl(eta v) - Laplacian(Phi + v^2 / 2)
  //   d vorticity / dt = -div(eta v)
  //   d Phi / dt = -div(Phi v)
  [[nodiscard]] Alm tendency(const Alm& state) const {
    Maps wind(2 * pixels_);
    Maps carried(2 * pixels_);
    winds_.inverse(fields(state, modes_, kDivergence, 2), wind);
    scalars_.inverse(fields(state, modes_, kVorticity, 2), carried, {.batch = 2});

    Maps fluxes(4 * pixels_);
    Maps energy(pixels_);
    for (size_t i = 0; i < pixels_; ++i) {
      const double u = wind[i];
      const double v = wind[pixels_ + i];
      const double eta = carried[i] + coriolis_[i];
      const double phi = carried[pixels_ + i];
      fluxes[i] = eta * u;
      fluxes[pixels_ + i] = eta * v;
      fluxes[2 * pixels_ + i] = phi * u;
      fluxes[3 * pixels_ + i] = phi * v;
      energy[i] = phi + (u * u + v * v) / 2;
    }

    Alm sources(4 * modes_);  // the divergence and the curl of each flux
    Alm pressure(modes_);
    Alm change(3 * modes_);
    winds_.forward(fluxes, sources, {.batch = 2});
    scalars_.forward(energy, pressure);
    scalars_.laplacian(1, pressure, pressure);
    scalars_.laplacian(1, state, change, {.batch = 3});
    for (auto& value : change) value *= kViscosity;
    for (size_t i = 0; i < modes_; ++i) {
      change[kDivergence * modes_ + i] += sources[modes_ + i] - pressure[i];
      change[kVorticity * modes_ + i] -= sources[i];
      change[kGeopotential * modes_ + i] -= sources[2 * modes_ + i];
    }
    return change;
  }

  [[nodiscard]] Maps map_of(const Alm& state, Field field) const {
    Maps map(pixels_);
    scalars_.inverse(fields(state, modes_, field), map);
    return map;
  }

 private:
  // Longitudes run from -pi to pi.
  template <class Function>
  [[nodiscard]] Maps sample(Function function) const {
    Maps map;
    for (const healfft_ring& ring : healfft::grid_rings(grid_)) {
      for (int64_t k = 0; k < ring.pixel_count; ++k) {
        const double turns = static_cast<double>(k) / static_cast<double>(ring.pixel_count);
        map.push_back(function(kPi / 2 - ring.theta, 2 * kPi * (turns - std::round(turns))));
      }
    }
    return map;
  }

  healfft_grid grid_;
  healfft::Plan scalars_;
  healfft::Plan winds_;
  size_t pixels_;
  size_t modes_;
  Maps coriolis_;
};

// Adams and Bashforth's method of third order, which starts with the first two.
Alm integrate(const Model& model, Alm state, int64_t steps) {
  constexpr std::array<std::array<double, 3>, 3> kWeights = {{{1}, {1.5, -0.5}, {23. / 12, -16. / 12, 5. / 12}}};
  const double step = kDuration / static_cast<double>(steps);
  std::array<Alm, 3> past;
  for (int64_t done = 0; done < steps; ++done) {
    past = {model.tendency(state), std::move(past[0]), std::move(past[1])};
    for (size_t age = 0; age < past.size(); ++age) {
      const double weight = step * kWeights.at(std::min<int64_t>(done, 2)).at(age);
      for (size_t i = 0; i < past.at(age).size(); ++i) state[i] += weight * past.at(age)[i];
    }
  }
  return state;
}

// The northern hemisphere, from blue for clockwise to red for anticlockwise.
void draw(const Maps& vorticity, const healfft_grid& grid, const std::string& path) {
  std::ofstream image;
  image.exceptions(std::ios::failbit | std::ios::badbit);
  image.open(path, std::ios::binary);
  image << "P6\n" << grid.ring_length << " " << grid.ring_count / 2 << "\n255\n";
  for (const double value : std::span(vorticity).first(grid.ring_count / 2 * grid.ring_length)) {
    const double level = std::clamp(value / 1e-4, -1.0, 1.0);
    for (const double loss : {std::max(-level, 0.3 * level), 0.85 * std::abs(level), std::max(level, -0.3 * level)}) {
      image.put(static_cast<char>(std::lround(255 * (1 - loss))));
    }
  }
  image.close();
}

}  // namespace

int main(int count, char** arguments) try {
  const int64_t lmax = count > 1 ? std::stoi(arguments[1]) : 85;
  const std::string path = count > 2 ? arguments[2] : "vorticity.ppm";
  const Model model(lmax);
  const int64_t steps = 50 * lmax;  // short enough for the fastest gravity wave
  const Maps vorticity = model.map_of(integrate(model, model.initial_state(), steps), kVorticity);
  const auto [least, greatest] = std::ranges::minmax(vorticity);
  std::printf("After six days the vorticity is from %.1e to %.1e per second.\n", least, greatest);
  draw(vorticity, model.grid(), path);
  std::printf("Wrote %s\n", path.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
