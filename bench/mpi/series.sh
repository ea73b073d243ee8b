#!/bin/sh
# Runs healfft_mpi_bench, which lies beside this script, on one machine: once without MPI, then with each number of
# ranks. Every CPU run shares out the same cores, and all CUDA ranks share one GPU. Prints a table.
# Usage: [RANKS="1 2 4 8 16"] [CORES=N] [REPEATS=7] [MPIEXEC=LAUNCHER] series.sh --cpu|--cuda [BENCHMARK OPTION]...
set -eu
bench=$(dirname "$0")/healfft_mpi_bench
cores=${CORES:-$(nproc)}
[ "${1:-}" = --cpu ] || cores=1
repeats=${REPEATS:-7}

# Defaults for Open MPI; other MPIs ignore them.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml="${OMPI_MCA_pml:-ob1}" OMPI_MCA_btl="${OMPI_MCA_btl:-self,vader}"
export OMPI_MCA_btl_vader_single_copy_mechanism="${OMPI_MCA_btl_vader_single_copy_mechanism:-none}"

# Threads are bound to cores, and so are ranks that have one each.
lines=$(OMP_PROC_BIND=true "$bench" --unsplit --threads "$cores" --repeats "$repeats" "$@")
for ranks in ${RANKS:-1 2 4 8 16}; do
  # The comparison with threads is at a rank for each core; the other runs are mainly for their memory.
  threads=$((cores > ranks ? cores / ranks : 1))
  export OMPI_MCA_hwloc_base_binding_policy=none
  [ "$ranks" != "$cores" ] || [ "$ranks" = 1 ] || OMPI_MCA_hwloc_base_binding_policy=core:overload-allowed
  lines="$lines
$("${MPIEXEC:-mpiexec}" -n "$ranks" "$bench" --threads $threads --repeats $((threads > 1 ? 1 : repeats)) "$@")"
done

echo "$lines" | awk '
  function row(text) { print "| " text " |" }
  BEGIN {
    row("ranks × threads | MiB | × ranks / first | × ranks / unsplit | staging MiB | both × ranks / first" \
        " | resident MiB | sent MiB | flops, most / mean | compute, most / mean | ms | over unsplit | exchange ms")
    row("--- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | ---")
  }
  !/^ranks=/ { print > "/dev/stderr"; next }
  {
    for (i = 1; i <= NF; ++i) { split($i, pair, "="); v[pair[1]] = pair[2] }
    times = sprintf("%.1f / %.1f", v["synthesis_ms"], v["analysis_ms"])
    n = v["ranks"]
    if (n == 0) {
      unsplit = v["memory_mib"]; synthesis = v["synthesis_ms"]; analysis = v["analysis_ms"]
      row(sprintf("unsplit × %d | %.0f | | | | | | | | | %s | |", v["threads"], unsplit, times))
      next
    }
    if (!first) { first = n * v["memory_mib"]; first_total = n * v["total_mib"] }
    row(sprintf("%d × %d | %.0f | %.2f | %.2f | %.0f | %.2f | %.0f | %.1f | %.3f | %.3f | %s | %.2f / %.2f | %.1f",
                n, v["threads"], v["memory_mib"], n * v["memory_mib"] / first, n * v["memory_mib"] / unsplit,
                v["staging_mib"], n * v["total_mib"] / first_total, v["resident_mib"], v["sent_mib"],
                v["flop_balance"], v["time_balance"], times, v["synthesis_ms"] / synthesis,
                v["analysis_ms"] / analysis, v["exchange_ms"]))
  }'
