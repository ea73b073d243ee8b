// A Plan's functions of any number of correlated fields.
#ifndef HEALFFT_CPP_FIELDS_HPP
#define HEALFFT_CPP_FIELDS_HPP

#include <healfft/cpp/lensing.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace healfft::inline api {

namespace detail {

class FieldOperations : public LensingOperations {
 public:
  using LensingOperations::LensingOperations;

  /** @name Correlated fields */
  /** @{ */

  /**
   * Computes the spectra of all pairs of fields, as healfft_cross_spectra() does.
   *
   * @param alm The coefficients, `[fields][nalm]`.
   * @param other `[fields][nalm]`, which the whole batch shares, or `{}` for `alm` itself.
   * @param[out] spectra `[fields][fields][lmax + 1]`.
   */
  void cross_spectra(int64_t fields, ConstArray alm, ConstArray other, std::span<double> spectra,
                     const Call& call = {}) const {
    check_array("alm", alm, alm_of(fields), call.batch, call.in_stride);
    if (other.data) check_array("other", other, alm_of(fields));
    check_count("spectra", spectra.size(), matrices_of(fields), call.batch, call.out_stride);
    cross_spectra(nullptr, fields, alm.data, other.data, spectra.data(), on_host(call));
  }

  /** Calls healfft_cross_spectra() on a stream. `other` may be null. */
  void cross_spectra(healfft_stream stream, int64_t fields, const void* alm, const void* other, double* spectra,
                     const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_cross_spectra(stream, get(), fields, alm, other, spectra, &raw));
  }

  /**
   * The adjoint of `cross_spectra`, as in healfft_cross_spectra_adjoint(). The arrays have the same shapes, and `other`
   * is required.
   */
  void cross_spectra_adjoint(int64_t fields, std::span<const double> spectra, ConstArray other, Array alm,
                             const Call& call = {}) const {
    check_count("spectra", spectra.size(), matrices_of(fields), call.batch, call.in_stride);
    check_array("other", other, alm_of(fields));
    check_array("alm", alm, alm_of(fields), call.batch, call.out_stride);
    cross_spectra_adjoint(nullptr, fields, spectra.data(), other.data, alm.data, on_host(call));
  }

  /** Calls healfft_cross_spectra_adjoint() on a stream. */
  void cross_spectra_adjoint(healfft_stream stream, int64_t fields, const double* spectra, const void* other, void* alm,
                             const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_cross_spectra_adjoint(stream, get(), fields, spectra, other, alm, &raw));
  }

  /**
   * Draws correlated Gaussian fields, as healfft_draw_fields() does.
   *
   * @param covariance `[fields][fields][lmax + 1]`, for the batch or for each item, as `options` says.
   * @param[out] alm The coefficients, `[fields][nalm]`.
   * @return The status of each covariance: 0, or 1 plus the lowest degree at which it is not valid.
   */
  std::vector<int32_t> draw_fields(int64_t fields, std::span<const double> covariance, Array alm, const Call& call = {},
                                   const healfft_synalm_options& options = healfft_default_synalm_options()) const {
    const int64_t sets = options.spectra_per_item != 0 ? std::max<int64_t>(call.batch, 0) : 1;
    check_count("covariance", covariance.size(), matrices_of(fields), sets, call.in_stride);
    check_array("alm", alm, alm_of(fields), call.batch, call.out_stride);
    std::vector<int32_t> status(static_cast<size_t>(sets));
    draw_fields(nullptr, fields, covariance.data(), alm.data, on_host(call), options, status.data());
    return status;
  }

  /** Calls healfft_draw_fields() on a stream. */
  void draw_fields(healfft_stream stream, int64_t fields, const double* covariance, void* alm, const Call& call = {},
                   const healfft_synalm_options& options = healfft_default_synalm_options(),
                   int32_t* status = nullptr) const {
    const healfft_call raw = to_c(call);
    check(healfft_draw_fields(stream, get(), fields, covariance, alm, &raw, &options, status));
  }

  /**
   * Factors a covariance at each degree, as healfft_factor_covariance() does. Both arrays are `[fields][fields][lmax +
   * 1]`.
   *
   * @return The status of each batch item, as for `draw_fields`.
   */
  std::vector<int32_t> factor_covariance(int64_t fields, std::span<const double> covariance, std::span<double> factors,
                                         const Call& call = {}) const {
    check_count("covariance", covariance.size(), matrices_of(fields), call.batch, call.in_stride);
    check_count("factors", factors.size(), matrices_of(fields), call.batch, call.out_stride);
    std::vector<int32_t> status(static_cast<size_t>(std::max<int64_t>(call.batch, 0)));
    factor_covariance(nullptr, fields, covariance.data(), factors.data(), status.data(), on_host(call));
    return status;
  }

  /** Calls healfft_factor_covariance() on a stream. */
  void factor_covariance(healfft_stream stream, int64_t fields, const double* covariance, double* factors,
                         int32_t* status = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_factor_covariance(stream, get(), fields, covariance, factors, status, &raw));
  }

  /**
   * Draws independent fields whose spectra are 1, as healfft_draw_unit_fields() does. `keys` is `[3]`, and `alm` is
   * `[fields][nalm]`.
   */
  void draw_unit_fields(int64_t fields, std::span<const uint32_t> keys, Array alm, const Call& call = {}) const {
    check_count("keys", keys.size(), {{}, 3}, call.batch, call.in_stride);
    check_array("alm", alm, alm_of(fields), call.batch, call.out_stride);
    draw_unit_fields(nullptr, fields, keys.data(), alm.data, on_host(call));
  }

  /** Calls healfft_draw_unit_fields() on a stream. */
  void draw_unit_fields(healfft_stream stream, int64_t fields, const uint32_t* keys, void* alm,
                        const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_draw_unit_fields(stream, get(), fields, keys, alm, &raw));
  }

  /**
   * Mixes fields, as healfft_mix_fields() does. `matrices` is `[fields][fields][lmax + 1]`, and the whole batch shares
   * it. `in` and `out` are `[fields][nalm]`.
   */
  void mix_fields(int64_t fields, std::span<const double> matrices, ConstArray in, Array out,
                  const Call& call = {}) const {
    check_count("matrices", matrices.size(), matrices_of(fields));
    check_host_arrays(in, alm_of(fields), out, alm_of(fields), call);
    mix_fields(nullptr, fields, matrices.data(), in.data, out.data, on_host(call));
  }

  /** Calls healfft_mix_fields() on a stream. */
  void mix_fields(healfft_stream stream, int64_t fields, const double* matrices, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_mix_fields(stream, get(), fields, matrices, in, out, &raw));
  }

  /** The adjoint of `mix_fields`, as in healfft_mix_fields_adjoint(). It takes the same arrays. */
  void mix_fields_adjoint(int64_t fields, std::span<const double> matrices, ConstArray in, Array out,
                          const Call& call = {}) const {
    check_count("matrices", matrices.size(), matrices_of(fields));
    check_host_arrays(in, alm_of(fields), out, alm_of(fields), call);
    mix_fields_adjoint(nullptr, fields, matrices.data(), in.data, out.data, on_host(call));
  }

  /** Calls healfft_mix_fields_adjoint() on a stream. */
  void mix_fields_adjoint(healfft_stream stream, int64_t fields, const double* matrices, const void* in, void* out,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_mix_fields_adjoint(stream, get(), fields, matrices, in, out, &raw));
  }

  /** Returns the bytes of workspace for `draw_fields`, as healfft_draw_fields_workspace_size() does. */
  [[nodiscard]] size_t draw_fields_workspace_size(
      int64_t fields, const Call& call = {},
      const healfft_synalm_options& options = healfft_default_synalm_options()) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_draw_fields_workspace_size, get(), fields, &raw, &options);
  }

  /** @} */

 private:
  // A plan or a count that does not suit is left for the C API to refuse.
  [[nodiscard]] bool suits(int64_t fields) const {
    return fields >= 1 && fields <= HEALFFT_MAX_CORRELATED_FIELDS && shapes().alm.components == 1;
  }
  [[nodiscard]] Shape alm_of(int64_t fields) const { return suits(fields) ? shapes().alm.times(fields) : Shape{}; }
  [[nodiscard]] Shape matrices_of(int64_t fields) const {
    return suits(fields) ? shapes().spectra.times(fields * fields) : Shape{};
  }
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
