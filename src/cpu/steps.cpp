#include "src/cpu/steps.hpp"

#include <algorithm>

#include "src/cpu/parallel.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kTasksTogether = 8;  // spreads the cost of dispatch over several short tasks

template <class OneStep>
void run_tasks(const Cores& cores, const OneStep& step) {
  const Tasks tasks = step.tasks();
  const int64_t bundles = ceil_div(tasks.count, kTasksTogether);
  parallel_for(cores.threads, bundles * tasks.fields, [&](int64_t bundle, int32_t /*thread*/) {
    // Steps are mostly scalar code, which gains from fused multiply-adds but not from wider vectors.
    run_simd(std::min(cores.simd_width, 4), [&](auto /*simd*/) {
      alignas(Pair64) std::byte scratch[kMaxTeamScratchBytes];
      const OneStep local = step;  // no store can alias a local copy, so its members stay in registers
      const int32_t first = static_cast<int32_t>(bundle % bundles) * kTasksTogether;
      for (int32_t task = first; task < std::min(first + kTasksTogether, tasks.count); ++task) {
        local(SerialTeam{scratch}, task, static_cast<int32_t>(bundle / bundles));
      }
    });
  });
}

}  // namespace

void run_step_on_cpu(const Cores& cores, const Step& step) {
  std::visit([&](const auto& one) { run_tasks(cores, one); }, step);
}

}  // namespace healfft::core
