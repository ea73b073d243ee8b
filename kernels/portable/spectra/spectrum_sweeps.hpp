// Filters, changes of limits, beams and Gaussian draws.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/spectra/covariance.hpp"
#include "kernels/portable/spectra/philox.hpp"
#include "kernels/portable/transform/alm_run.hpp"

namespace healfft::core {

// to_lm = f_l from_lm. A team owns one run of one component; a lane reads only what it writes, so `to` may be `from`.
struct FilterCoefficients {
  AlmView from;
  AlmView to;
  bool is_complex_filter;
  int32_t items;

  Tasks tasks() const { return {AlmRun::count(to.layout), items * to.fields.components}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const AlmRun run(to.layout, task);
    if (run.length < 1) return;
    const int32_t component = field % to.fields.components;
    const RealArray source = from.fields[field];
    const RealArray sink = to.fields[field];
    const double* filter = from.factors + component * from.factor_stride * (is_complex_filter ? 2 : 1);
    const int32_t lowest = to.spin_of(component);
    if (run.along_l && run.m > 0 && run.l >= lowest && !sink.accumulate && !is_complex_filter) {
      if (sink.is_float()) return scale<float>(team, run, source.data, filter, sink.data);
      return scale<double>(team, run, source.data, filter, sink.data);
    }
    run.for_each(team, [&](int32_t l, int32_t m, int64_t at) {
      if (l < lowest || !has_order(l, m)) return to.store(sink, at, m, {});
      const ComplexDouble value = from.load(source, at, m);
      to.store(sink, at, m,
               is_complex_filter ? ComplexDouble{filter[2 * l], filter[2 * l + 1]} * value : filter[l] * value);
    });
  }

 private:
  // Most runs have no special entry, and without the branches one core keeps up with its memory.
  template <class Real, class Team>
  static HEALFFT_HD void scale(Team team, const AlmRun& run, void* from, const double* filter, void* to) {
    const RealArray source = RealArray{from, kPrecisionOf<Real>} + run.offset;
    const RealArray sink = RealArray{to, kPrecisionOf<Real>} + run.offset;
    const double* factors = filter + run.l;
    team.for_each(run.length, [&](int64_t i) { sink.store_complex(2 * i, factors[i] * source.load_complex(2 * i)); });
  }
};

// Copies the stored numbers between two arrays of one layout and different limits. A team owns one run of `to`.
struct ResizeCoefficients {
  AlmView from;
  AlmView to;
  int32_t items;

  Tasks tasks() const { return {AlmRun::count(to.layout), items * to.fields.components}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const AlmRun run(to.layout, task);
    if (run.length < 1) return;
    const RealArray source = from.fields[field];
    const RealArray sink = to.fields[field];
    const int64_t shift = plain_offset(from.layout, run.l, run.m) - run.offset;  // the same all along a run
    if (run.along_l && run.step == 2) {
      const int32_t held = run.m > from.layout.mmax ? 0 : greater(lesser(run.length, from.layout.lmax + 1 - run.l), 0);
      if (sink.is_float()) return copy<float>(team, source, run.offset + shift, 2 * held, sink, run);
      return copy<double>(team, source, run.offset + shift, 2 * held, sink, run);
    }
    run.for_each(team, [&](int32_t l, int32_t m, int64_t at) {
      const bool is_held = l <= from.layout.lmax && has_order(lesser(l, from.layout.mmax), m);
      if (run.step == 1) return sink.store(at, is_held ? source.load(at + shift) : 0);
      sink.store_complex(at, is_held ? source.load_complex(at + shift) : ComplexDouble{});
    });
  }

 private:
  // A plain copy and a plain fill, which a core does at the speed of its memory.
  template <class Real, class Team>
  static HEALFFT_HD void copy(Team team, RealArray source, int64_t first, int32_t reals, RealArray sink,
                              const AlmRun& run) {
    const Real* from = source.at<Real>(reals > 0 ? first : 0);
    Real* to = sink.at<Real>(run.offset);
    team.for_each(reals, [&](int32_t i) { to[i] = from[i]; });
    team.for_each(2 * run.length - reals, [&](int32_t i) { to[reals + i] = 0; });
  }
};

// b_l = exp(-(l (l + 1) - s^2) sigma^2 / 2), as [item][component][lmax + 1]. A team owns a run of l.
struct FillBeam {
  AlmView alm;  // only its shape is read
  double sigma_squared;
  Fields beam;
  int32_t items;

  HEALFFT_HD RowTasks<128> rows() const { return {1, alm.layout.lmax + 1}; }
  Tasks tasks() const { return {rows().count(), items * beam.components}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const double spin = alm.spin_of(field % beam.components);
    const RealArray row = beam[field];
    rows().for_each(team, task, rows().length,
                    [&](int32_t l) { row.store(l, std::exp(0.5 * sigma_squared * (spin * spin - l * (l + 1.0)))); });
  }
};

// A stored coefficient of a field whose spectrum is 1. `label` tells the components of an item apart.
HEALFFT_HD ComplexDouble unit_draw(const AlmView& alm, uint64_t seed, uint64_t number, int32_t label, int32_t l,
                                   int32_t m) {
  constexpr uint32_t kLabelShift = 24;
  static_assert(HEALFFT_MAX_LMAX < 1U << kLabelShift);
  const PhiloxWords counter{(static_cast<uint32_t>(label) << kLabelShift) + l, static_cast<uint32_t>(m),
                            low_word(number), high_word(number)};
  return (alm.is_real(m) || alm.is_packed() ? 1 : std::numbers::sqrt2 / 2) * normal_pair(philox(counter, seed));
}

// a_lm = L_l z_lm, where L_l L_l^T is the covariance of the components and z_lm has unit variance.
// A team owns one tile of every component of one item, and keeps L for the tile's degrees in its scratch.
struct DrawCoefficients {
  Spectra spectra;
  AlmView alm;
  uint64_t seed;
  uint64_t first_item;
  int32_t first_label;  // of component 0 in the counter: 0 for T, 1 for E
  int32_t items;

  Tasks tasks() const { return {AlmTile::count(alm.layout), items, AlmTile::kAlong * sizeof(Triangle)}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const AlmTile tile(alm.layout, task);
    if (tile.is_empty()) return;
    auto* factors = reinterpret_cast<Triangle*>(team.scratch);
    team.for_each(tile.degrees(), [&](int32_t i) {
      factors[i] = cholesky(covariance_at(spectra, alm, item, tile.first_degree() + i));
    });
    tile.for_each(team,
                  [&](int32_t l, int32_t m, int64_t at) { draw(factors[l - tile.first_degree()], item, l, m, at); });
  }

 private:
  HEALFFT_HD void draw(const Triangle& factor, int32_t item, int32_t l, int32_t m, int64_t at) const {
    const auto exists = [&](int32_t component) { return l >= alm.spin_of(component) && has_order(l, m); };
    const auto unit = [&](int32_t component) {
      return exists(component) ? unit_draw(alm, seed, first_item + item, first_label + component, l, m)
                               : ComplexDouble{};
    };
    const auto store = [&](int32_t component, ComplexDouble value) {
      alm.store(alm.array(item, component), at, m, exists(component) ? value : ComplexDouble{});
    };
    const ComplexDouble first = unit(0);
    store(0, factor.a00 * first);
    if (alm.fields.components == 1) return;
    const ComplexDouble second = unit(1);
    store(1, factor.a10 * first + factor.a11 * second);
    if (alm.fields.components == 2) return;
    store(2, factor.a20 * first + factor.a21 * second + factor.a22 * unit(2));
  }
};

}  // namespace healfft::core
