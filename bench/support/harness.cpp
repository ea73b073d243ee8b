#include "support/harness.hpp"

#include <benchmark/benchmark.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "support/device.hpp"

namespace bench {
namespace {

constexpr std::array kColumns{"ms", "Gpix/s", "GB/s", "GFLOP/s", "plan_s", "memory", "own_GiB", "GiB", "ratio"};
constexpr int kNameWidth = 54;
constexpr double kGiB = 1 << 30;

struct Session {
  std::map<std::string, double> seconds;
  std::optional<TimedPlan> plan;
  std::set<int32_t> planned_backends;
  bool failed = false;
};

Session& session() {
  static Session instance;
  return instance;
}

void set_counters(benchmark::State& state, const Measurement& result) {
  const auto set = [&](const char* column, double amount, double unit) {
    if (amount > 0 && unit > 0) state.counters[column] = amount / unit;
  };
  set("ms", result.seconds, 1e-3);
  set("Gpix/s", result.pixels, 1e9 * result.seconds);
  set("GB/s", result.bytes, 1e9 * result.seconds);
  set("GFLOP/s", result.flops, 1e9 * result.seconds);
  set("plan_s", result.plan_seconds, 1);
  set("memory", result.overhead_bytes, result.bytes);
  set("own_GiB", result.overhead_bytes, kGiB);
  set("GiB", result.overhead_bytes + result.bytes, kGiB);
  set("ratio", result.seconds, result.baseline_seconds);
}

// The stock table spends its width on CPU time and iteration counts, which say nothing about a median of events.
class TableReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::printf("healfft %s; GPU: %s; %u hardware threads\n", healfft_version(), gpu_name().c_str(),
                std::thread::hardware_concurrency());
    std::puts("own_GiB: plan + workspace; memory: that / (input + output); GiB: all four; ratio: time / baseline's");
    std::printf("%-*s", kNameWidth, "benchmark");
    for (const char* column : kColumns) std::printf("%9s", column);
    std::puts("");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.counters.empty()) continue;  // It failed, and has said why.
      const std::string name =
          run.run_name.function_name + (run.aggregate_name.empty() ? "" : ":") + run.aggregate_name;
      std::printf("%-*s", kNameWidth, name.c_str());
      for (const char* column : kColumns) {
        const auto counter = run.counters.find(column);
        if (counter == run.counters.end()) {
          std::printf("%9s", "-");
        } else {
          const double value = counter->second.value;
          std::printf("%9.*f", value < 10 ? 3 : value < 1000 ? 1 : 0, value);
        }
      }
      std::puts("");
    }
    std::fflush(stdout);
  }
};

}  // namespace

void add_benchmark(const std::string& name, std::function<Measurement()> measure) {
  const auto body = [name, measure = std::move(measure)](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        const Measurement result = measure();
        session().seconds[name] = result.seconds;
        state.SetIterationTime(result.seconds);
        set_counters(state, result);
      } catch (const std::exception& error) {
        session().failed = true;
        std::fprintf(stderr, "%s FAILED: %s\n", name.c_str(), error.what());
        state.SkipWithError(error.what());
      }
    }
  };
  // One iteration, since `measure` repeats the call itself and must set up its arrays only once.
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

double measured_seconds(const std::string& name) {
  const auto found = session().seconds.find(name);
  return found == session().seconds.end() ? 0 : found->second;
}

int run_benchmarks(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const std::string filter = benchmark::GetBenchmarkFilter();
  TableReporter table;
  const size_t count = benchmark::RunSpecifiedBenchmarks(&table, filter.empty() || filter == "." ? "-^huge/" : filter);
  session().plan.reset();  // Before the CUDA runtime shuts down.
  benchmark::Shutdown();
  return session().failed || count == 0 ? 1 : 0;
}

const TimedPlan& shared_plan(const healfft_plan_desc& desc) {
  std::optional<TimedPlan>& latest = session().plan;
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): no padding, and a tolerance of -0 only plans again
  if (latest && std::memcmp(&latest->plan.desc(), &desc, sizeof desc) == 0) return *latest;
  latest.reset();
  start_backend(desc.backend);
  const bool first = session().planned_backends.insert(desc.backend).second;
  std::unique_ptr<healfft::Plan> plan;
  const double seconds = wall_seconds([&] { plan = std::make_unique<healfft::Plan>(desc); });
  return latest.emplace(TimedPlan{std::move(*plan), seconds, first});
}

const Measurement& copy_ceiling(int32_t backend) {
  static std::map<int32_t, Measurement> ceilings;
  if (!ceilings.contains(backend)) {
    constexpr size_t kBytes = size_t{1} << 30;  // Far more than any cache holds.
    const Buffer from = Buffer::random(backend, kBytes, HEALFFT_F64);
    const Buffer to(backend, kBytes);
    const double seconds = median_seconds(backend, [&] { copy(backend, to.data(), from.data(), kBytes); });
    ceilings[backend] = {.seconds = seconds, .bytes = 2.0 * kBytes};
  }
  return ceilings.at(backend);
}

}  // namespace bench
