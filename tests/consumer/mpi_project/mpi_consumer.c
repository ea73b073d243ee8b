/* A C99 program that needs nothing but MPI and the installed headers and libraries. */
#include <healfft/healfft_mpi.h>

#include <stdio.h>

enum { NSIDE = 4, NPIX = 12 * NSIDE * NSIDE };

static int fail(const char* what) {
  fprintf(stderr, "%s (last error: %s)\n", what, healfft_last_error());
  return 1;
}

static int analyse_map_of_ones(void) {
  healfft_plan_desc desc = healfft_sht_desc(NSIDE, 0);
  desc.backend = HEALFFT_BACKEND_CPU;
  const healfft_mpi_options options = healfft_mpi_default_options();
  healfft_mpi_plan* plan = NULL;
  if (healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, &options, &plan) != HEALFFT_SUCCESS)
    return fail("planning failed");

  double map[NPIX];
  double a00[2] = {0, 0};
  int64_t orders = 0;
  for (int p = 0; p < NPIX; ++p) map[p] = 1;
  healfft_mpi_plan_query(plan, HEALFFT_MPI_THIS_RANK, HEALFFT_MPI_QUERY_ORDER_COUNT, &orders);
  const healfft_status status = healfft_mpi_forward(NULL, plan, map, orders == 0 ? NULL : a00, NULL);
  healfft_mpi_plan_destroy(plan);
  if (status != HEALFFT_SUCCESS) return fail("the analysis failed");

  MPI_Allreduce(MPI_IN_PLACE, a00, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const double error = a00[0] - 3.5449077018110318;
  return error > -1e-13 && error < 1e-13 ? 0 : fail("a_00 is not sqrt(4 pi)");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  healfft_mpi_plan* plan = NULL;
  int result = 0;
  if (healfft_mpi_plan_create(MPI_COMM_WORLD, NULL, NULL, &plan) != HEALFFT_ERROR_INVALID_ARGUMENT) {
    result = fail("a NULL description was accepted");
  } else if (healfft_backend_available(HEALFFT_BACKEND_CPU)) {
    result = analyse_map_of_ones();
  }
  MPI_Finalize();
  return result;
}
