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

  // Elements in one batch item of spectra, of a beam and of ring statistics; 0 if the plan has none.
  [[nodiscard]] size_t spectra_count() const noexcept { return shapes().spectra.size(); }
  [[nodiscard]] size_t beam_count() const noexcept { return shapes().beam.size(); }
  [[nodiscard]] size_t ring_statistics_count() const noexcept { return shapes().ring_statistics.size(); }

  // `other` is null or {} for the spectra of `alm` itself.
  void alm2cl(healfft_stream stream, const void* alm, const void* other, double* cl, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_alm2cl(stream, get(), alm, other, cl, &raw));
  }
  void almxfl(healfft_stream stream, const void* in, const double* fl, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_almxfl(stream, get(), in, fl, out, &raw));
  }
  void laplacian(healfft_stream stream, int32_t power, const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_laplacian(stream, get(), power, in, out, &raw));
  }
  void gauss_beam(healfft_stream stream, double fwhm, double* beam, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_gauss_beam(stream, get(), fwhm, beam, &raw));
  }
  void synalm(healfft_stream stream, const double* cl, void* alm, const Call& call = {},
              const healfft_synalm_options& options = healfft_default_synalm_options(),
              int32_t* status = nullptr) const {
    const healfft_call raw = to_c(call);
    check(healfft_synalm(stream, get(), cl, alm, &raw, &options, status));
  }
  void ring_reduce(healfft_stream stream, int32_t statistic, bool skip_unseen, const void* map, void* out,
                   const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_ring_reduce(stream, get(), statistic, skip_unseen ? 1 : 0, map, out, &raw));
  }
  void resize_alm(healfft_stream stream, int64_t in_lmax, int64_t in_mmax, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_resize_alm(stream, get(), in_lmax, in_mmax, in, out, &raw));
  }
  void mark_unseen(healfft_stream stream, const void* map, void* out, uint8_t* mask, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_mark_unseen(stream, get(), map, out, mask, &raw));
  }
  void expand_pixel_weights(healfft_stream stream, const double* table, void* factors, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_expand_pixel_weights(stream, get(), table, factors, &raw));
  }

  void resize_alm(int64_t in_lmax, int64_t in_mmax, ConstArray in, Array out, const Call& call = {}) const {
    healfft_plan_desc limits = desc();
    limits.lmax = in_lmax;
    limits.mmax = in_mmax;
    check_host_arrays(in, {shapes().alm.type, alm_count(limits) * shapes().alm.components}, out, shapes().alm, call);
    resize_alm(nullptr, in_lmax, in_mmax, in.data, out.data, on_host(call));
  }
  // `mask` may be empty.
  void mark_unseen(ConstArray map, Array out, std::span<uint8_t> mask = {}, const Call& call = {}) const {
    check_host_arrays(map, shapes().maps, out, shapes().maps, call);
    if (!mask.empty())
      check_count("mask", mask.size(), shapes().maps.times(shapes().maps.type.complex ? 2 : 1), call.batch);
    mark_unseen(nullptr, map.data, out.data, mask.empty() ? nullptr : mask.data(), on_host(call));
  }
  void expand_pixel_weights(std::span<const double> table, Array factors, const Call& call = {}) const {
    check_count("table", table.size(), shapes().weight_table, call.batch, call.in_stride);
    check_array("factors", factors, shapes().maps.factors(), call.batch, call.out_stride);
    expand_pixel_weights(nullptr, table.data(), factors.data, on_host(call));
  }
  void alm2cl(ConstArray alm, ConstArray other, std::span<double> cl, const Call& call = {}) const {
    check_array("alm", alm, shapes().alm, call.batch, call.in_stride);
    if (other.data) check_array("other", other, shapes().alm, call.batch, call.in_stride);
    check_count("cl", cl.size(), shapes().spectra, call.batch, call.out_stride);
    alm2cl(nullptr, alm.data, other.data, cl.data(), on_host(call));
  }
  void almxfl(ConstArray in, std::span<const double> fl, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    check_count("fl", fl.size(), degree_factors(call).times((call.flags & HEALFFT_COMPLEX_FILTER) != 0 ? 2 : 1));
    almxfl(nullptr, in.data, fl.data(), out.data, on_host(call));
  }
  void laplacian(int32_t power, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    laplacian(nullptr, power, in.data, out.data, on_host(call));
  }
  void gauss_beam(double fwhm, std::span<double> beam, const Call& call = {}) const {
    check_count("beam", beam.size(), shapes().beam, call.batch, call.out_stride);
    gauss_beam(nullptr, fwhm, beam.data(), on_host(call));
  }
  // Returns the status of each set of spectra.
  std::vector<int32_t> synalm(std::span<const double> cl, Array alm, const Call& call = {},
                              const healfft_synalm_options& options = healfft_default_synalm_options()) const {
    const int64_t sets = options.spectra_per_item != 0 ? std::max<int64_t>(call.batch, 0) : 1;
    check_count("cl", cl.size(), shapes().spectra, sets, call.in_stride);
    check_array("alm", alm, shapes().alm, call.batch, call.out_stride);
    std::vector<int32_t> status(static_cast<size_t>(sets));
    synalm(nullptr, cl.data(), alm.data, on_host(call), options, status.data());
    return status;
  }
  // `out` holds int64_t for COUNT, ARGMIN and ARGMAX, and double for the rest.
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
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
