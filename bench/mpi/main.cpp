// Measures one split transform, and prints a line of name=value for series.sh. Run it under mpirun.
#include <healfft/healfft_mpi.h>

#include <cstdio>
#include <fstream>
#include <healfft/healfft.hpp>
#include <vector>

#include "mpi/mpi_clock.hpp"
#include "mpi/settings.hpp"
#include "support/device.hpp"

namespace bench {
namespace {

using healfft::check;

constexpr double kMebibyte = 1 << 20;

double over_ranks(double value, MPI_Op op) {
  PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return value;
}

// Without the pages that ranks share: code, and the buffers of MPI.
double resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

struct Arrays {
  Arrays(const Settings& settings, int64_t map_bytes, int64_t alm_bytes, size_t workspace_bytes)
      : map(settings.desc.backend, map_bytes),
        alm(Buffer::random(settings.desc.backend, alm_bytes, settings.desc.precision)),
        workspace(settings.desc.backend, workspace_bytes),
        call(settings.call) {
    call.workspace = workspace.data();
    call.workspace_bytes = workspace.size();
  }

  double bytes() const { return static_cast<double>(map.size() + alm.size() + workspace.size()); }

  Buffer map;
  Buffer alm;
  Buffer workspace;
  healfft_call call;
};

struct Times {
  double whole;     // of the slowest rank
  double compute;   // this rank's, outside MPI
  double exchange;  // in MPI, on the rank that waits least
};

Times time_on_ranks(int repeats, const Work& work) {
  std::vector<double> whole;
  std::vector<double> compute;
  std::vector<double> exchange;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double before = seconds_in_mpi();
    const double seconds = wall_seconds(work);
    const double in_mpi = seconds_in_mpi() - before;
    whole.push_back(over_ranks(seconds, MPI_MAX));
    compute.push_back(seconds - in_mpi);
    exchange.push_back(over_ranks(in_mpi, MPI_MIN));
  }
  return {median(whole), median(compute), median(exchange)};
}

void measure_split(const Settings& settings) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const healfft_plan_desc& desc = settings.desc;
  healfft_stream stream = timed_stream(desc.backend);
  const double resident_before = resident_bytes();

  healfft_mpi_plan* plan = nullptr;
  const double planning =
      wall_seconds([&] { check(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, &settings.options, &plan)); });
  const auto query = [&](int32_t key) {
    int64_t value = 0;
    check(healfft_mpi_plan_query(plan, HEALFFT_MPI_THIS_RANK, key, &value));
    return value;
  };
  size_t workspace_bytes = 0;
  check(healfft_mpi_workspace_size(plan, &settings.call, &workspace_bytes));
  const Arrays arrays(settings, query(HEALFFT_QUERY_FORWARD_IN_BYTES), query(HEALFFT_QUERY_FORWARD_OUT_BYTES),
                      workspace_bytes);

  const Times synthesis = time_on_ranks(settings.repeats, [&] {
    check(healfft_mpi_inverse(stream, plan, arrays.alm.data(), arrays.map.data(), &arrays.call));
  });
  const Times analysis = time_on_ranks(settings.repeats, [&] {
    check(healfft_mpi_forward(stream, plan, arrays.map.data(), arrays.alm.data(), &arrays.call));
  });
  for (const Buffer* output : {&arrays.map, &arrays.alm}) {
    if (output->size() > 0) output->require_written(desc.precision);
  }

  const auto most = [](double value) { return over_ranks(value, MPI_MAX); };
  const auto over_mean = [&](double value) { return most(value) * ranks / over_ranks(value, MPI_SUM); };
  const double memory = arrays.bytes() + query(HEALFFT_QUERY_PLAN_BYTES);
  const double staging = query(HEALFFT_MPI_QUERY_STAGING_BYTES);
  const std::vector<std::pair<const char*, double>> figures{
      {"ranks", ranks},
      {"threads", desc.threads},
      {"memory_mib", most(memory) / kMebibyte},
      {"staging_mib", most(staging) / kMebibyte},
      {"total_mib", most(memory + staging) / kMebibyte},
      {"resident_mib", most(resident_bytes() - resident_before) / kMebibyte},
      {"sent_mib", most(query(HEALFFT_MPI_QUERY_SENT_BYTES)) / kMebibyte},
      {"flop_balance", over_mean(query(HEALFFT_QUERY_FLOPS))},
      {"time_balance", over_mean(synthesis.compute + analysis.compute)},
      {"planning_s", most(planning)},
      {"synthesis_ms", 1e3 * synthesis.whole},
      {"analysis_ms", 1e3 * analysis.whole},
      {"exchange_ms", 1e3 * (synthesis.exchange + analysis.exchange) / 2}};
  for (const auto& [name, value] : figures) {
    if (rank == 0) std::printf("%s=%.6g ", name, value);
  }
  if (rank == 0) std::printf("\n");
  healfft_mpi_plan_destroy(plan);
}

// The same transform from the library without MPI.
void measure_unsplit(const Settings& settings) {
  const healfft_plan_desc& desc = settings.desc;
  healfft_stream stream = timed_stream(desc.backend);
  const healfft::Plan plan(desc);
  size_t workspace_bytes = 0;
  check(healfft_workspace_size(plan.get(), &settings.call, &workspace_bytes));
  const Arrays arrays(settings, plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES),
                      workspace_bytes);
  const auto milliseconds = [&](auto transform, const Buffer& in, const Buffer& out) {
    std::vector<double> samples(settings.repeats);
    for (double& sample : samples) {
      sample = wall_seconds([&] {
        check(transform(stream, plan.get(), in.data(), out.data(), &arrays.call));
        start_backend(desc.backend);  // waits for the stream
      });
    }
    out.require_written(desc.precision);
    return 1e3 * median(samples);
  };
  const double synthesis = milliseconds(healfft_inverse, arrays.alm, arrays.map);
  const double analysis = milliseconds(healfft_forward, arrays.map, arrays.alm);
  std::printf("ranks=0 threads=%d memory_mib=%.6g synthesis_ms=%.6g analysis_ms=%.6g\n", desc.threads,
              (arrays.bytes() + plan.query(HEALFFT_QUERY_PLAN_BYTES)) / kMebibyte, synthesis, analysis);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bool has_mpi = false;
  try {
    const bench::Settings settings = bench::read_settings({argv + 1, argv + argc});
    if (settings.unsplit) {
      bench::measure_unsplit(settings);
      return 0;
    }
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    has_mpi = true;
    bench::measure_split(settings);
    MPI_Finalize();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    if (has_mpi) MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
  }
}
