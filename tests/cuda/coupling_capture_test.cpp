// Coupling matrices and apodisation only enqueue. In the global mode a capture fails if a call does more.
#include <functional>

#include "support/coupling_job.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// `spoil` runs between the capture and the replay.
void capture_and_replay(const std::function<healfft_status(healfft_stream)>& enqueue,
                        const std::function<void()>& spoil) {
  const Stream stream(HEALFFT_BACKEND_CUDA);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  const healfft_status status = enqueue(stream.get());
  check_cuda(cudaStreamEndCapture(stream.get(), &graph));
  check(status);
  check_cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  spoil();
  check_cuda(cudaGraphLaunch(executable, stream.get()));
  check_cuda(cudaStreamSynchronize(stream.get()));
  check_cuda(cudaGraphExecDestroy(executable));
  check_cuda(cudaGraphDestroy(graph));
}

HEALFFT_SUITE(CouplingCapture, on_cuda());

TEST_P(CouplingCapture, AGraphComputesMatricesOfNewSpectra) {
  CouplingCase given{{{}, {0, HEALFFT_PARITY_ODD, 2, 2, 0, 0, 0, 0}}, 300, 280, 500};
  const Values spectrum = random_values(501, 1);
  for (const std::vector<int64_t>& edges : {std::vector<int64_t>{}, {2, 100, 301}}) {
    given.row_edges = edges;
    CouplingJob job(backend(), given, Values(501));
    capture_and_replay([&](healfft_stream stream) { return job.enqueue(stream); },
                       [&] { job.spectra().write(spectrum); });
    EXPECT_TRUE(same_bits(job.result(), CouplingJob(backend(), given, spectrum).run()));
  }
}

TEST_P(CouplingCapture, AGraphApodizesANewMask) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .nside = 8});
  const Values mask = random_values(768, 1, -0.05, 1);
  Array array(backend(), {HEALFFT_F64, 768});
  const auto enqueue = [&](healfft_stream stream) {
    return healfft_apodize(stream, plan.get(), HEALFFT_TAPER_C1, 0.4, array.buffer().data(), array.buffer().data(),
                           nullptr);
  };
  capture_and_replay(enqueue, [&] { array.write(mask); });
  const Values replayed = array.read();
  array.write(mask);
  check(enqueue(nullptr));
  synchronize(backend(), nullptr);
  EXPECT_TRUE(same_bits(replayed, array.read()));
  EXPECT_FALSE(same_bits(replayed, mask));
}

}  // namespace
}  // namespace healfft_test
