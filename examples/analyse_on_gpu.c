/* Analyses a map in GPU memory with the C API. A map of ones has a_00 = sqrt(4 pi) = 3.544908. */
#include <healfft/healfft.h>

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(healfft_status status) {
  if (status == HEALFFT_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", healfft_status_string(status), healfft_last_error());
  exit(1);
}

static void check_cuda(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

enum { NSIDE = 64, LMAX = 128, NPIX = 12 * NSIDE * NSIDE };

int main(void) {
  const healfft_plan_desc desc = healfft_sht_desc(NSIDE, LMAX);
  healfft_plan* plan = NULL;
  check(healfft_plan_create(&desc, &plan));
  int64_t alm_bytes = 0;
  check(healfft_plan_query(plan, HEALFFT_QUERY_FORWARD_OUT_BYTES, &alm_bytes));

  static double host_map[NPIX];
  for (int p = 0; p < NPIX; ++p) host_map[p] = 1;

  cudaStream_t stream = NULL;
  void* map = NULL;
  void* alm = NULL;
  check_cuda(cudaStreamCreate(&stream));
  check_cuda(cudaMalloc(&map, sizeof host_map));
  check_cuda(cudaMalloc(&alm, (size_t)alm_bytes));

  healfft_call call = healfft_default_call();
  call.iterations = 3;
  double a00 = 0;
  check_cuda(cudaMemcpyAsync(map, host_map, sizeof host_map, cudaMemcpyHostToDevice, stream));
  check(healfft_forward(stream, plan, map, alm, &call));
  check_cuda(cudaMemcpyAsync(&a00, alm, sizeof a00, cudaMemcpyDeviceToHost, stream));
  check_cuda(cudaStreamSynchronize(stream));
  printf("a_00 = %.6f\n", a00);

  check_cuda(cudaFree(alm));
  check_cuda(cudaFree(map));
  check_cuda(cudaStreamDestroy(stream));
  healfft_plan_destroy(plan);
  return 0;
}
