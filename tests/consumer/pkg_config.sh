#!/bin/sh
# Builds and runs a C99 program with the flags that pkg-config gives.
# Usage: pkg_config.sh PACKAGE COMPILER LIBDIR SOURCE PROGRAM [LAUNCHER]...
set -eu
flags=$(PKG_CONFIG_PATH="$3/pkgconfig" pkg-config --cflags --libs "$1")
# pkg-config escapes spaces in paths for a shell to read.
eval "\"\$2\" -std=c99 -Wall -Wextra -pedantic-errors -Werror \"\$4\" -o \"\$5\" $flags"
export LD_LIBRARY_PATH="$3${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
program=$5
shift 5
"$@" "$program"
