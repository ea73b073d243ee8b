/**
 * @file
 * Masks: tapering their edges, and the matrices by which they couple the degrees of a spectrum. For a guide, see
 * `docs/coupling.md`.
 */
#ifndef HEALFFT_C_COUPLING_H
#define HEALFFT_C_COUPLING_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The tapers of healfft_apodize(), which have NaMaster's names. Each is a function of `x`, from 0 to 1, where
 * `x^2 = (1 - cos distance) / (1 - cos radius)`.
 */
enum {
  HEALFFT_TAPER_C1 = 0, /**< `x - sin(2 pi x) / (2 pi)`. */
  HEALFFT_TAPER_C2 = 1  /**< `(1 - cos(pi x)) / 2`. */
};

/**
 * Tapers the edges of a mask.
 *
 * Each positive pixel is multiplied by a taper of its distance to the nearest pixel that is 0 or negative. The
 * distances are exact, between the centres of the pixels. A pixel that is further away than `radius` keeps its value.
 *
 * @param plan A plan with one real map on all rings of HEALPix, in any ordering.
 * @param taper #HEALFFT_TAPER_C1 or #HEALFFT_TAPER_C2.
 * @param radius The width of the taper in radians, from 0 to pi.
 * @param in The mask, `[pixels]`.
 * @param[out] out The tapered mask, `[pixels]`. It may be `in`.
 * @param call Takes a workspace from healfft_apodize_workspace_size().
 */
healfft_status healfft_apodize(healfft_stream stream, const healfft_plan* plan, int32_t taper, double radius,
                               const void* in, void* out, const healfft_call* call);

/**
 * Computes the size of the workspace for healfft_apodize(). It is about 11 bytes for each pixel.
 *
 * @param[out] bytes The size.
 */
healfft_status healfft_apodize_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

/** The values of healfft_coupling_form::parity: which terms the sum has. */
enum {
  HEALFFT_PARITY_BOTH = 0, /**< All of them. */
  HEALFFT_PARITY_EVEN = 1, /**< Those in which `l1 + l2 + l` is even. */
  HEALFFT_PARITY_ODD = 2   /**< Those in which `l1 + l2 + l` is odd. */
};

/**
 * Describes one coupling matrix. A struct of zeros is the matrix of two scalar fields.
 *
 * The element `G[l1][l2]` is the sum of `(2 l + 1) / (4 pi) W_l J1 J2` over l. `W` is a spectrum of the masks. `J1` and
 * `J2` are the 3j symbols `(l1 l2 l; spin + mask_spin, -spin, -mask_spin)` of the two fields.
 *
 * Neither `|spin|` nor `|spin + mask_spin|` may exceed #HEALFFT_MAX_COUPLING_SPIN. Planning refuses a higher spin with
 * #HEALFFT_ERROR_UNSUPPORTED.
 */
typedef struct healfft_coupling_form {
  int32_t spectrum;   /**< Which of a batch item's spectra is `W`, counting from 0. */
  int32_t parity;     /**< One of the `HEALFFT_PARITY_` constants. */
  int32_t spin1;      /**< The spin of the first field. */
  int32_t spin2;      /**< The spin of the second field. */
  int32_t mask_spin1; /**< The spin of the first field's mask. It is 0 for an ordinary mask. */
  int32_t mask_spin2; /**< The spin of the second field's mask. */
  int32_t pure1;      /**< 1 to purify the first field, as in NaMaster. That needs spin 2 and a mask spin of 0. */
  int32_t pure2;      /**< The same for the second field. */
} healfft_coupling_form;

/** Describes a plan for coupling matrices. Start from healfft_coupling_desc_of(). Its arrays are in host memory. */
typedef struct healfft_coupling_desc {
  /** The size of this struct, which healfft_coupling_desc_init() sets. */
  uint32_t struct_size;
  /** As healfft_plan_desc::backend. The default is #HEALFFT_BACKEND_CUDA. */
  int32_t backend;
  /** As healfft_plan_desc::device. */
  int32_t device;
  /** As healfft_plan_desc::threads. */
  int32_t threads;
  /** The type of the matrices: #HEALFFT_F64, the default, or #HEALFFT_F32. */
  int64_t precision;
  /** The highest `l1`, from 0 to #HEALFFT_MAX_COUPLING_LMAX. */
  int64_t row_lmax;
  /** The highest `l2`, within the same limits. */
  int64_t column_lmax;
  /** The highest degree of the masks' spectra, from 0 to #HEALFFT_MAX_LMAX. They count as 0 above it. */
  int64_t spectrum_lmax;
  /** The number of spectra in one batch item, from 1, the default, to #HEALFFT_MAX_COUPLING_FORMS. */
  int64_t spectrum_count;
  /** The matrices to compute. Forms that have the same spectrum and the same spins share their work. */
  const healfft_coupling_form* forms;
  /** The length of `forms`, from 1 to #HEALFFT_MAX_COUPLING_FORMS. */
  int64_t form_count;
  /**
   * The edges of bins in which to sum the rows, or NULL for no bins. They are `row_bin_count + 1` strictly ascending
   * degrees, from 0 to `row_lmax + 1`. Row `i` of the result is then the sum of the rows from `row_edges[i]` to
   * `row_edges[i + 1] - 1`, and the whole matrix is never stored.
   */
  const int64_t* row_edges;
  /** The number of bins of rows, or 0 if `row_edges` is NULL. */
  int64_t row_bin_count;
  /** The edges of bins of columns, by the same rules, or NULL. */
  const int64_t* column_edges;
  /** The number of bins of columns, or 0 if `column_edges` is NULL. */
  int64_t column_bin_count;
} healfft_coupling_desc;

/**
 * Writes the defaults into a description. This is for languages that cannot call the inline healfft_coupling_desc_of().
 *
 * @param[out] desc The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_coupling_desc_init(healfft_coupling_desc* desc, size_t size);

/**
 * Returns the description of square matrices. It has the defaults: one spectrum, no bins, and doubles on the current
 * CUDA device.
 *
 * @param lmax The highest degree of the rows and of the columns.
 * @param spectrum_lmax The highest degree of the masks' spectrum.
 * @param forms The matrices to compute. The result points to them, so they must last until the plan is made.
 * @param form_count The length of `forms`.
 */
static inline healfft_coupling_desc healfft_coupling_desc_of(int64_t lmax, int64_t spectrum_lmax,
                                                             const healfft_coupling_form* forms, int64_t form_count) {
  healfft_coupling_desc desc;
  healfft_coupling_desc_init(&desc, sizeof desc);
  desc.row_lmax = lmax;
  desc.column_lmax = lmax;
  desc.spectrum_lmax = spectrum_lmax;
  desc.forms = forms;
  desc.form_count = form_count;
  return desc;
}

/**
 * Makes a plan for healfft_coupling_matrices(). Like healfft_plan_create(), it blocks.
 *
 * The plan also serves healfft_workspace_size(), healfft_plan_query(), and the functions on a plan's memory, such as
 * healfft_allocate().
 *
 * @param desc What to plan. The plan copies it, with its arrays.
 * @param[out] plan The new plan. Free it with healfft_plan_destroy().
 */
healfft_status healfft_coupling_plan_create(const healfft_coupling_desc* desc, healfft_plan** plan);

/**
 * Computes coupling matrices from the spectra of masks.
 *
 * The items of a batch run one after another. So put many small spectra in one item, and not in a batch.
 *
 * @param plan A plan from healfft_coupling_plan_create().
 * @param spectra `[spectrum_count][spectrum_lmax + 1]`.
 * @param row_factors NULL, or `[form_count][row_lmax + 1]` factors that multiply the rows before any binning. The whole
 * batch shares them.
 * @param column_factors NULL, or `[form_count][column_lmax + 1]` factors that do the same to the columns.
 * @param[out] matrices `[form_count][rows][columns]` real numbers. Each axis has one entry for each degree, or for each
 * bin if it has bins.
 * @param call Takes a workspace from healfft_workspace_size().
 *
 * @code
 * const healfft_coupling_form scalar = {0};
 * healfft_coupling_desc desc = healfft_coupling_desc_of(2, 0, &scalar, 1);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_coupling_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double spectrum[1] = {4 * acos(-1)};  // of a mask that is 1 everywhere
 * const double modes[3] = {1, 3, 5};          // 2 l + 1
 * double matrix[3][3];
 * healfft_coupling_matrices(NULL, plan, spectrum, NULL, modes, matrix, &call);
 * assert(fabs(matrix[2][2] - 1) < 1e-11 && fabs(matrix[2][1]) < 1e-11);  // no coupling
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_coupling_matrices(healfft_stream stream, const healfft_plan* plan, const double* spectra,
                                         const double* row_factors, const double* column_factors, void* matrices,
                                         const healfft_call* call);

#ifdef __cplusplus
}
#endif

#endif
