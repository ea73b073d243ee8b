#!/bin/sh
# Builds and runs a C99 program with the flags that pkg-config gives.
# Usage: pkg_config.sh COMPILER LIBDIR SOURCE PROGRAM
set -eu
flags=$(PKG_CONFIG_PATH="$2/pkgconfig" pkg-config --cflags --libs healfft)
# pkg-config escapes spaces in paths for a shell to read.
eval "\"\$1\" -std=c99 -Wall -Wextra -pedantic-errors -Werror \"\$3\" -o \"\$4\" $flags"
LD_LIBRARY_PATH="$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$4"
