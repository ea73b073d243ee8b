/* A C99 program that needs nothing but the installed header and library. */
#include <healfft/healfft.h>

#include <stdio.h>

#if HEALFFT_VERSION < 200
#error The version macros must work in the preprocessor.
#endif

enum { NSIDE = 4, NPIX = 12 * NSIDE * NSIDE };

static int fail(const char* what) {
  fprintf(stderr, "%s (last error: %s)\n", what, healfft_last_error());
  return 1;
}

static int analyse_map_of_ones(void) {
  healfft_plan_desc desc = healfft_sht_desc(NSIDE, 0);
  desc.backend = HEALFFT_BACKEND_CPU;
  healfft_plan* plan = NULL;
  if (healfft_plan_create(&desc, &plan) != HEALFFT_SUCCESS) return fail("planning failed");

  double map[NPIX];
  double a00[2] = {0, 0};
  for (int p = 0; p < NPIX; ++p) map[p] = 1;
  const healfft_status status = healfft_forward(NULL, plan, map, a00, NULL);
  healfft_plan_destroy(plan);
  if (status != HEALFFT_SUCCESS) return fail("the analysis failed");

  const double error = a00[0] - 3.5449077018110318;
  return error > -1e-13 && error < 1e-13 ? 0 : fail("a_00 is not sqrt(4 pi)");
}

int main(void) {
  int64_t npix = 0;
  printf("healfft %s\n", healfft_version());
  if (healfft_pixel_count(NSIDE, &npix) != HEALFFT_SUCCESS || npix != NPIX) return fail("wrong pixel count");
  if (healfft_pixel_count(-1, &npix) != HEALFFT_ERROR_INVALID_ARGUMENT) return fail("nside -1 was accepted");
  return healfft_backend_available(HEALFFT_BACKEND_CPU) ? analyse_map_of_ones() : 0;
}
