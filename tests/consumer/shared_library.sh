#!/bin/sh
# Checks that the installed library is versioned, exports only healfft_*, and loads without a GPU driver or cuFFT.
# Usage: shared_library.sh LIBRARY SONAME
set -eu
fail() {
  echo "$1" >&2
  exit 1
}
dynamic=$(LC_ALL=C readelf --dynamic "$1")
echo "$dynamic" | grep -qF "soname: [$2]" || fail "the soname is not $2"
if echo "$dynamic" | grep -E 'NEEDED.*lib(cuda|cudart|cufft)\.so'; then fail "it must need no library of CUDA's"; fi

symbols=$(nm --dynamic --defined-only "$1")
echo "$symbols" | grep -q ' healfft_forward$' || fail "healfft_forward is not exported"
if echo "$symbols" | grep -v ' healfft_'; then fail "only healfft_* may be exported"; fi
