// A Plan's functions of coefficients, spectra and ring statistics.
#ifndef HEALFFT_CPP_SPECTRA_HPP
#define HEALFFT_CPP_SPECTRA_HPP

#include <healfft/cpp/geometry.hpp>
#include <healfft/cpp/transforms.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <vector>

namespace healfft::inline api {

namespace detail {

class SpectraOperations : public Transforms {
 public:
  using Transforms::Transforms;

  /** @name Spectra, filters and ring statistics */
  /** @{ */

  /** Returns the number of doubles in one batch item of spectra, or 0 if the plan has no coefficients. */
  [[nodiscard]] size_t spectra_count() const noexcept { return shapes().spectra.size(); }

  /** Returns the number of doubles in a beam, with a row for each component, or 0 if the plan has no coefficients. */
  [[nodiscard]] size_t beam_count() const noexcept { return shapes().beam.size(); }

  /** Returns the number of results in one batch item of `ring_reduce`, or 0 if the plan has no maps. */
  [[nodiscard]] size_t ring_statistics_count() const noexcept { return shapes().ring_statistics.size(); }

  /**
   * Computes spectra, as healfft_alm2cl() does.
   *
   * @param alm The coefficients, `[components][nalm]`.
   * @param other An array like `alm` for cross spectra, or `{}`.
   * @param[out] cl `spectra_count()` doubles.
   */
  void alm2cl(ConstArray alm, ConstArray other, std::span<double> cl, const Call& call = {}) const {
    check_array("alm", alm, shapes().alm, call.batch, call.in_stride);
    if (other.data) check_array("other", other, shapes().alm, call.batch, call.in_stride);
    check_count("cl", cl.size(), shapes().spectra, call.batch, call.out_stride);
    alm2cl(nullptr, alm.data, other.data, cl.data(), on_host(call));
  }

  /** Calls healfft_alm2cl() on a stream. `other` may be null. */
  void alm2cl(healfft_stream stream, const void* alm, const void* other, double* cl, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_alm2cl(stream, get(), alm, other, cl, &raw));
  }

  /**
   * Multiplies coefficients by a function of the degree, as healfft_almxfl() does.
   *
   * @param in,out `[components][nalm]`. They may be the same array.
   * @param fl `lmax + 1` doubles, or `beam_count()` with #HEALFFT_L_FACTORS_PER_COMPONENT. #HEALFFT_COMPLEX_FILTER
   * doubles that number.
   */
  void almxfl(ConstArray in, std::span<const double> fl, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    check_count("fl", fl.size(), degree_factors(call).times((call.flags & HEALFFT_COMPLEX_FILTER) != 0 ? 2 : 1));
    almxfl(nullptr, in.data, fl.data(), out.data, on_host(call));
  }

  /** Calls healfft_almxfl() on a stream. */
  void almxfl(healfft_stream stream, const void* in, const double* fl, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_almxfl(stream, get(), in, fl, out, &raw));
  }

  /**
   * Applies a power of the Laplacian, as healfft_laplacian() does. Both arrays are `[components][nalm]`, and may be the
   * same.
   */
  void laplacian(int32_t power, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    laplacian(nullptr, power, in.data, out.data, on_host(call));
  }

  /** Calls healfft_laplacian() on a stream. */
  void laplacian(healfft_stream stream, int32_t power, const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_laplacian(stream, get(), power, in, out, &raw));
  }

  /**
   * Computes a Gaussian beam, as healfft_gauss_beam() does. `fwhm` is in radians, and `beam` has `beam_count()`
   * doubles.
   */
  void gauss_beam(double fwhm, std::span<double> beam, const Call& call = {}) const {
    check_count("beam", beam.size(), shapes().beam, call.batch, call.out_stride);
    gauss_beam(nullptr, fwhm, beam.data(), on_host(call));
  }

  /** Calls healfft_gauss_beam() on a stream. */
  void gauss_beam(healfft_stream stream, double fwhm, double* beam, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_gauss_beam(stream, get(), fwhm, beam, &raw));
  }

  /**
   * Draws Gaussian coefficients, as healfft_synalm() does.
   *
   * @param cl `spectra_count()` doubles, for the batch or for each item, as `options` says.
   * @param[out] alm The coefficients, `[components][nalm]`.
   * @return The status of each set of spectra: 0, or 1 plus the lowest degree at which it is not a valid covariance.
   */
  std::vector<int32_t> synalm(std::span<const double> cl, Array alm, const Call& call = {},
                              const healfft_synalm_options& options = healfft_default_synalm_options()) const {
    const int64_t sets = options.spectra_per_item != 0 ? std::max<int64_t>(call.batch, 0) : 1;
    check_count("cl", cl.size(), shapes().spectra, sets, call.in_stride);
    check_array("alm", alm, shapes().alm, call.batch, call.out_stride);
    std::vector<int32_t> status(static_cast<size_t>(sets));
    synalm(nullptr, cl.data(), alm.data, on_host(call), options, status.data());
    return status;
  }

  /** Calls healfft_synalm() on a stream. */
  void synalm(healfft_stream stream, const double* cl, void* alm, const Call& call = {},
              const healfft_synalm_options& options = healfft_default_synalm_options(),
              int32_t* status = nullptr) const {
    const healfft_call raw = to_c(call);
    check(healfft_synalm(stream, get(), cl, alm, &raw, &options, status));
  }

  /**
   * Computes one statistic of each ring, as healfft_ring_reduce() does.
   *
   * @param map The maps, `[components][pixels]`.
   * @param[out] out A contiguous range of `ring_statistics_count()` numbers. They are `int64_t` for
   * #HEALFFT_REDUCE_COUNT, #HEALFFT_REDUCE_ARGMIN and #HEALFFT_REDUCE_ARGMAX, and `double` for the other statistics.
   */
  template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
    requires std::same_as<T, double> || std::same_as<T, int64_t>
  void ring_reduce(int32_t statistic, bool skip_unseen, ConstArray map, Range&& out, const Call& call = {}) const {
    const bool integers =
        statistic == HEALFFT_REDUCE_COUNT || statistic == HEALFFT_REDUCE_ARGMIN || statistic == HEALFFT_REDUCE_ARGMAX;
    if (integers != std::same_as<T, int64_t>) {
      refuse("statistic " + std::to_string(statistic) + " needs out to hold " + (integers ? "int64_t" : "double"));
    }
    check_array("map", map, shapes().maps, call.batch, call.in_stride);
    check_count("out", std::ranges::size(out), shapes().ring_statistics, call.batch, call.out_stride);
    ring_reduce(nullptr, statistic, skip_unseen, map.data, std::ranges::data(out), on_host(call));
  }

  /** Calls healfft_ring_reduce() on a stream. */
  void ring_reduce(healfft_stream stream, int32_t statistic, bool skip_unseen, const void* map, void* out,
                   const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_ring_reduce(stream, get(), statistic, skip_unseen ? 1 : 0, map, out, &raw));
  }

  /**
   * Changes the limits of coefficients, as healfft_resize_alm() does. `in` has the limits `in_lmax` and `in_mmax`, and
   * `out` has those of the plan.
   */
  void resize_alm(int64_t in_lmax, int64_t in_mmax, ConstArray in, Array out, const Call& call = {}) const {
    healfft_plan_desc limits = desc();
    limits.lmax = in_lmax;
    limits.mmax = in_mmax;
    check_host_arrays(in, {shapes().alm.type, alm_count(limits) * shapes().alm.components}, out, shapes().alm, call);
    resize_alm(nullptr, in_lmax, in_mmax, in.data, out.data, on_host(call));
  }

  /** Calls healfft_resize_alm() on a stream. */
  void resize_alm(healfft_stream stream, int64_t in_lmax, int64_t in_mmax, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_resize_alm(stream, get(), in_lmax, in_mmax, in, out, &raw));
  }

  /**
   * Copies the missing pixels of `map` to `out`, as healfft_mark_unseen() does. Both are `[components][pixels]`. `mask`
   * is empty, or has one byte for each real number of the batch.
   */
  void mark_unseen(ConstArray map, Array out, std::span<uint8_t> mask = {}, const Call& call = {}) const {
    check_host_arrays(map, shapes().maps, out, shapes().maps, call);
    if (!mask.empty())
      check_count("mask", mask.size(), shapes().maps.times(shapes().maps.type.complex ? 2 : 1), call.batch);
    mark_unseen(nullptr, map.data, out.data, mask.empty() ? nullptr : mask.data(), on_host(call));
  }

  /** Calls healfft_mark_unseen() on a stream. `mask` may be null. */
  void mark_unseen(healfft_stream stream, const void* map, void* out, uint8_t* mask, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_mark_unseen(stream, get(), map, out, mask, &raw));
  }

  /**
   * Expands a table of pixel weights, as healfft_expand_pixel_weights() does. `table` has `(3 nside + 1) (nside + 1) /
   * 4` doubles, and `factors` is `[pixels]` real numbers.
   */
  void expand_pixel_weights(std::span<const double> table, Array factors, const Call& call = {}) const {
    check_count("table", table.size(), shapes().weight_table, call.batch, call.in_stride);
    check_array("factors", factors, shapes().maps.factors(), call.batch, call.out_stride);
    expand_pixel_weights(nullptr, table.data(), factors.data, on_host(call));
  }

  /** Calls healfft_expand_pixel_weights() on a stream. */
  void expand_pixel_weights(healfft_stream stream, const double* table, void* factors, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_expand_pixel_weights(stream, get(), table, factors, &raw));
  }

  /** @} */
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
