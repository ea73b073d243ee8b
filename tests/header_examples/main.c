/* Runs the examples of the headers' comments. They assert their own values, and this notices any call that fails. */
#include <healfft/healfft.h>

#ifdef EXAMPLES_USE_MPI
#include <mpi.h>
#endif

#include <stdio.h>
#include <string.h>

#include "examples.h"

/* Nothing clears the last error, so a known one takes the place of none. */
static int passes(const struct example* example) {
  int64_t count = 0;
  healfft_pixel_count(-12345, &count);
  example->run();
  if (example->checks_failures_itself || strstr(healfft_last_error(), "nside = -12345") != NULL) return 1;
  fprintf(stderr, "A call failed in the example at %s: %s\n", example->place, healfft_last_error());
  return 0;
}

int main(void) {
#ifdef EXAMPLES_USE_MPI
  MPI_Init(NULL, NULL);
#endif
  int passed = 0;
  for (int i = 0; i < example_count; ++i) passed += passes(&examples[i]);
  printf("%d of %d examples passed\n", passed, example_count);
#ifdef EXAMPLES_USE_MPI
  MPI_Finalize();
#endif
  return passed > 0 && passed == example_count ? 0 : 1;
}
