/**
 * @file
 * The C API: ring FFTs and spherical harmonic transforms on HEALPix maps, on other grids of rings, and at points.
 *
 * Include this header, and not those in `c/`. It is valid C99 and C++, and needs no CUDA header. Read c/calls.h
 * first: it has the rules that all functions share. The formulas are in `docs/conventions.md`.
 *
 * The examples in these comments also use `<assert.h>`, `<complex.h>`, `<math.h>`, `<stdio.h>` and `<string.h>`. Most
 * of them do not check statuses, as a real program should.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(4, 8);  // nside, lmax
 * desc.backend = HEALFFT_BACKEND_AUTO;              // the GPU if there is one
 * healfft_plan* plan = NULL;
 * if (healfft_plan_create(&desc, &plan) != HEALFFT_SUCCESS) puts(healfft_last_error());
 *
 * double map[192];         // 12 nside^2
 * double complex alm[45];  // (lmax + 1) (lmax + 2) / 2
 * for (int p = 0; p < 192; ++p) map[p] = 1;
 *
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;  // leave this out if the arrays are in GPU memory
 * if (healfft_forward(NULL, plan, map, alm, &call) != HEALFFT_SUCCESS) puts(healfft_last_error());
 * assert(cabs(alm[0] - 3.5449077018110318) < 1e-12);  // a_00 = sqrt(4 pi)
 *
 * healfft_plan_destroy(plan);
 * @endcode
 */
#ifndef HEALFFT_HEALFFT_H
#define HEALFFT_HEALFFT_H

/* In the order of the reference, which the generated bindings follow too. */
/* clang-format off */
#include "c/limits.h"
#include "c/status.h"
#include "c/grids.h"
#include "c/plans.h"
#include "c/calls.h"
#include "c/memory.h"
#include "c/transforms.h"
#include "c/points.h"
#include "c/lensing.h"
#include "c/rotation.h"
#include "c/pixels.h"
#include "c/spectra.h"
#include "c/fields.h"
#include "c/maps.h"
#include "c/coupling.h"
#include "c/indices.h"
#include "c/devices.h"
/* clang-format on */

/** The major version of this header. healfft_version() returns the version of the library that is loaded. */
#define HEALFFT_VERSION_MAJOR 0
/** The minor version of this header. */
#define HEALFFT_VERSION_MINOR 3
/** The patch level of this header. */
#define HEALFFT_VERSION_PATCH 0
/** The version of this header, as text. */
#define HEALFFT_VERSION_STRING "0.3.0"
/**
 * The version of this header as one number, for the preprocessor: 1.2.3 would be 10203. Headers from before 0.2.0
 * define none of these macros. Fortran calls this one `HEALFFT_VERSION_NUMBER`.
 */
#define HEALFFT_VERSION (10000 * HEALFFT_VERSION_MAJOR + 100 * HEALFFT_VERSION_MINOR + HEALFFT_VERSION_PATCH)

#endif
