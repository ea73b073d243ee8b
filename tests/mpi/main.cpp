// Runs the same tests on every rank. Rank 0 reports them all, and the others only their failures.
#include <gtest/gtest.h>

#include <iostream>

#include "mpi/world.h"

namespace healfft_test {
namespace {

class RankListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    test_ = std::string(test.test_suite_name()) + "." + test.name();
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    if (world_rank() != 0 || result.fatally_failed()) {
      std::cerr << "rank " + std::to_string(world_rank()) + " failed " + test_ + ": " << result << std::flush;
    }
    // This rank is about to leave the test, and the others would wait for it.
    if (result.fatally_failed()) MPI_Abort(MPI_COMM_WORLD, 1);
  }

  std::string test_;
};

}  // namespace
}  // namespace healfft_test

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (healfft_test::world_rank() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new healfft_test::RankListener);

  const int result = RUN_ALL_TESTS();
  const bool none_ran = testing::UnitTest::GetInstance()->test_to_run_count() == 0;
  const bool failed = healfft_test::sum_over_ranks(result) > 0 || none_ran;
  MPI_Finalize();
  return failed ? 1 : 0;
}
