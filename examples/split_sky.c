/* Splits a map over MPI ranks, analyses it, and gathers the coefficients. Run it with mpirun.
 * The map is z = cos(theta), whose only coefficient is a_10 = sqrt(4 pi / 3) = 2.046653. */
#include <healfft/healfft_mpi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(healfft_status status) {
  if (status == HEALFFT_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", healfft_status_string(status), healfft_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static int64_t query(const healfft_mpi_plan* plan, int32_t key) {
  int64_t value = 0;
  check(healfft_mpi_plan_query(plan, HEALFFT_MPI_THIS_RANK, key, &value));
  return value;
}

enum { NSIDE = 64, LMAX = 128, MOST_RINGS = 4 * NSIDE - 1, ALL_ALM = (LMAX + 1) * (LMAX + 2) / 2 };

int main(int argc, char** argv) {
  int rank = 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  healfft_plan_desc desc = healfft_sht_desc(NSIDE, LMAX);
  desc.backend = HEALFFT_BACKEND_CPU;
  desc.threads = 1;
  healfft_mpi_plan* plan = NULL;
  check(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, NULL, &plan));
  double* map = malloc((size_t)query(plan, HEALFFT_QUERY_FORWARD_IN_BYTES));
  double* alm = malloc((size_t)query(plan, HEALFFT_QUERY_FORWARD_OUT_BYTES));

  /* This rank's map is its rings, one after another. */
  int64_t rings[MOST_RINGS];
  check(healfft_mpi_plan_rings(plan, HEALFFT_MPI_THIS_RANK, rings, MOST_RINGS));
  double* pixel = map;
  for (int64_t i = 0; i < query(plan, HEALFFT_MPI_QUERY_RING_COUNT); ++i) {
    healfft_ring ring;
    check(healfft_ring_info(NSIDE, rings[i], &ring));
    for (int64_t j = 0; j < ring.pixel_count; ++j) *pixel++ = cos(ring.theta);
  }

  healfft_call call = healfft_default_call();
  call.iterations = 5;
  check(healfft_mpi_forward(NULL, plan, map, alm, &call));

  static double whole[ALL_ALM][2];
  check(healfft_mpi_gather_alm(NULL, plan, 0, alm, whole, NULL));
  if (rank == 0) printf("a_10 = %.6f\n", whole[1][0]);

  free(alm);
  free(map);
  healfft_mpi_plan_destroy(plan);
  MPI_Finalize();
  return 0;
}
