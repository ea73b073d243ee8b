/* Makes a random sky, analyses it, smooths it, and draws it before and after. Usage: first_transform [NSIDE] */
#include <healfft/healfft.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(healfft_status status) {
  if (status == HEALFFT_SUCCESS) return;
  fprintf(stderr, "%s\n", healfft_last_error());
  exit(1);
}

static double* new_doubles(int64_t count) {
  double* values = calloc((size_t)count, sizeof(double));
  if (values == NULL) abort();
  return values;
}

static double rms_difference(const double* a, const double* b, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sqrt(sum / (double)count);
}

enum { WIDTH = 600, HEIGHT = 300, DOTS = WIDTH * HEIGHT };

/* Appends a picture of the map, in longitude and latitude, from blue to red. */
static void draw(FILE* image, const healfft_plan* plan, const double* map, const healfft_call* call) {
  static double longitudes[DOTS], latitudes[DOTS], values[DOTS];
  for (int row = 0, dot = 0; row < HEIGHT; ++row) {
    for (int column = 0; column < WIDTH; ++column, ++dot) {
      longitudes[dot] = 360.0 * column / WIDTH;
      latitudes[dot] = 90 - 180 * (row + 0.5) / HEIGHT;
    }
  }
  check(healfft_interpolate(NULL, plan, HEALFFT_INTERPOLATION_BILINEAR, HEALFFT_COORDINATES_LON_LAT, HEALFFT_F64, DOTS,
                            longitudes, latitudes, NULL, map, values, NULL, call));
  for (int dot = 0; dot < DOTS; ++dot) {
    const double level = tanh(values[dot] / 2);
    const double colour[3] = {1 + fmin(level, 0), 1 - 0.85 * fabs(level), 1 - fmax(level, 0)};
    for (int channel = 0; channel < 3; ++channel) fputc((int)(255 * colour[channel]), image);
  }
}

int main(int count, char** arguments) {
  const int64_t nside = count > 1 ? strtoll(arguments[1], NULL, 10) : 128;
  const int64_t lmax = 2 * nside;

  healfft_plan_desc desc = healfft_sht_desc(nside, lmax);
  desc.backend = HEALFFT_BACKEND_AUTO;
  healfft_plan* plan = NULL;
  check(healfft_plan_create(&desc, &plan));

  int64_t npix = 0, nalm = 0;
  check(healfft_pixel_count(nside, &npix));
  check(healfft_alm_count(&desc, &nalm));
  double* map = new_doubles(npix);
  double* alm = new_doubles(2 * nalm);

  healfft_call call = healfft_default_call();
  call.flags = HEALFFT_HOST_ARRAYS;

  double* cl = new_doubles(lmax + 1);
  for (int64_t l = 2; l <= lmax; ++l) cl[l] = 1 / (double)(l * (l + 1));
  check(healfft_synalm(NULL, plan, cl, alm, &call, NULL, NULL));
  check(healfft_inverse(NULL, plan, alm, map, &call));

  double* found = new_doubles(2 * nalm);
  for (int iterations = 0; iterations <= 6; iterations += 3) {
    healfft_call analysis = call;
    analysis.iterations = iterations;
    check(healfft_forward(NULL, plan, map, found, &analysis));
    printf("%d iterations: error %.0e\n", iterations, rms_difference(found, alm, 2 * nalm));
  }

  double* beam = new_doubles(lmax + 1);
  double* smooth = new_doubles(npix);
  check(healfft_gauss_beam(NULL, plan, 0.1, beam, &call)); /* 0.1 radians wide */
  healfft_call smoothing = call;
  smoothing.l_factors = beam;
  check(healfft_inverse(NULL, plan, found, smooth, &smoothing));

  FILE* image = fopen("first_transform.ppm", "wb");
  if (image == NULL) {
    perror("first_transform.ppm");
    exit(1);
  }
  fprintf(image, "P6\n%d %d\n255\n", WIDTH, 2 * HEIGHT);
  draw(image, plan, map, &call);
  draw(image, plan, smooth, &call);
  if (fclose(image) == 0) puts("wrote first_transform.ppm");

  healfft_plan_destroy(plan);
  free(map);
  free(alm);
  free(cl);
  free(found);
  free(beam);
  free(smooth);
  return 0;
}
