#!/bin/sh
# Builds and runs a C99 or Fortran program with the flags that pkg-config gives.
# Usage: pkg_config.sh PACKAGE COMPILER LIBDIR SOURCE PROGRAM [LAUNCHER]...
set -eu
flags=$(PKG_CONFIG_PATH="$3/pkgconfig" pkg-config --cflags --libs "$1")
case $4 in
  *.c) checks="-std=c99 -Wall -Wextra -pedantic-errors -Werror" ;;
  *) checks= ;;
esac
# pkg-config escapes spaces in paths for a shell to read.
eval "\"\$2\" $checks \"\$4\" -o \"\$5\" $flags"
export LD_LIBRARY_PATH="$3${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
program=$5
shift 5
"$@" "$program"
