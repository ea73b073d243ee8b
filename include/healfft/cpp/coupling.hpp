// Mode-coupling matrices.
#ifndef HEALFFT_CPP_COUPLING_HPP
#define HEALFFT_CPP_COUPLING_HPP

#include <healfft/cpp/plan_base.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace healfft::inline api {

/**
 * A plan for coupling matrices. It can be moved but not copied. Its one operation has the same two forms as those of a
 * Plan.
 *
 * @code
 * const healfft_coupling_form scalar{};
 * healfft_coupling_desc desc = healfft_coupling_desc_of(2, 0, &scalar, 1);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * const healfft::CouplingPlan plan(desc);
 *
 * const std::vector<double> spectrum{4 * std::acos(-1)};  // of a mask that is 1 everywhere
 * std::vector<double> matrix(plan.matrices_count());
 * plan.compute(spectrum, {}, {}, matrix);
 * assert(std::abs(matrix[8] - 1.0 / 5) < 1e-11);  // 1 / (2 l + 1) at l = 2
 * @endcode
 */
class CouplingPlan {
 public:
  /** Makes a plan, as healfft_coupling_plan_create() does. */
  explicit CouplingPlan(const healfft_coupling_desc& given)
      : handle_(detail::result_of<healfft_plan*>(healfft_coupling_plan_create, &given), healfft_plan_destroy) {
    const healfft_coupling_desc desc = detail::known_fields(given);
    const auto length = [](int64_t lmax, int64_t bins) { return bins != 0 ? bins : lmax + 1; };
    spectra_ = {{}, desc.spectrum_count * (desc.spectrum_lmax + 1)};
    row_factors_ = {{}, desc.form_count * (desc.row_lmax + 1)};
    column_factors_ = {{}, desc.form_count * (desc.column_lmax + 1)};
    matrices_ = {
        {desc.precision == HEALFFT_F32, false},
        desc.form_count * length(desc.row_lmax, desc.row_bin_count) * length(desc.column_lmax, desc.column_bin_count)};
  }

  /** Returns the C handle. It is null after a move, and every operation then throws. */
  [[nodiscard]] const healfft_plan* get() const noexcept { return handle_.get(); }

  /** Returns the number of doubles in one batch item of spectra. */
  [[nodiscard]] size_t spectra_count() const noexcept { return spectra_.size(); }

  /** Returns the number of elements in one batch item of matrices. */
  [[nodiscard]] size_t matrices_count() const noexcept { return matrices_.size(); }

  /** Returns the bytes of workspace for `compute`, as healfft_workspace_size() does. */
  [[nodiscard]] size_t workspace_size(const Call& call = {}) const {
    const healfft_call raw = detail::unchecked(call);
    return detail::result_of<size_t>(healfft_workspace_size, get(), &raw);
  }

  /** Calls healfft_coupling_matrices() on a stream. Either array of factors may be null. */
  void compute(healfft_stream stream, const double* spectra, const double* row_factors, const double* column_factors,
               void* matrices, const Call& call = {}) const {
    const healfft_call raw = detail::unchecked(call);
    check(healfft_coupling_matrices(stream, get(), spectra, row_factors, column_factors, matrices, &raw));
  }

  /**
   * Computes the matrices from host arrays, as healfft_coupling_matrices() does.
   *
   * @param spectra `spectra_count()` doubles for each batch item.
   * @param row_factors `[form_count][row_lmax + 1]`, or `{}`.
   * @param column_factors `[form_count][column_lmax + 1]`, or `{}`.
   * @param[out] matrices `matrices_count()` real numbers of the plan's precision, for each batch item.
   */
  void compute(std::span<const double> spectra, std::span<const double> row_factors,
               std::span<const double> column_factors, Array matrices, Call call = {}) const {
    detail::check_count("spectra", spectra.size(), spectra_, call.batch, call.in_stride);
    if (row_factors.data()) detail::check_count("row_factors", row_factors.size(), row_factors_);
    if (column_factors.data()) detail::check_count("column_factors", column_factors.size(), column_factors_);
    detail::check_array("matrices", matrices, matrices_, call.batch, call.out_stride);
    call.flags |= HEALFFT_HOST_ARRAYS;
    compute(nullptr, spectra.data(), row_factors.data(), column_factors.data(), matrices.data, call);
  }

 private:
  std::unique_ptr<healfft_plan, decltype(&healfft_plan_destroy)> handle_;
  detail::Shape spectra_, row_factors_, column_factors_, matrices_;
};

}  // namespace healfft::inline api

#endif
