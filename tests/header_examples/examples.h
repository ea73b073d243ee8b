/* What extract.py defines for main.c. */
#ifndef HEALFFT_TESTS_HEADER_EXAMPLES_H
#define HEALFFT_TESTS_HEADER_EXAMPLES_H

#ifdef __cplusplus
extern "C" {
#endif

struct example {
  const char* place;
  void (*run)(void);
  int checks_failures_itself; /* It names an error status, or it is C++, where a failure throws. */
};

extern const struct example examples[];
extern const int example_count;

#ifdef __cplusplus
}
#endif

#endif
