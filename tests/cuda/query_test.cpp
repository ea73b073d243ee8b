// What the library reports of CUDA with no plan, against the tests' own runtime.
#include <atomic>
#include <filesystem>
#include <thread>

#include "support/checks.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

HEALFFT_SUITE(SmallQueries, on_cuda());

template <class Query, class... Subject>
int64_t asked(Query query, Subject... subject) {
  int64_t value = -1;
  check(query(subject..., &value));
  return value;
}

TEST_P(SmallQueries, DescribeTheMachine) {
  int version = 0;
  check_cuda(cudaDriverGetVersion(&version));
  EXPECT_EQ(asked(healfft_cuda_query, HEALFFT_CUDA_DRIVER_VERSION), version);
  EXPECT_EQ(asked(healfft_cuda_query, HEALFFT_CUDA_DEVICE_COUNT), gpu_count());
  EXPECT_GE(asked(healfft_cuda_query, HEALFFT_CUDA_CUFFT_VERSION), 11000);
  const char* text = nullptr;
  check(healfft_cufft_path(&text));
  EXPECT_TRUE(std::filesystem::path(text).filename().string().starts_with("libcufft.so")) << text;
  for (int device = gpu_count() - 1; device >= 0; --device) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, device));
    EXPECT_EQ(asked(healfft_device_query, device, HEALFFT_DEVICE_ARCHITECTURE),
              10 * properties.major + properties.minor);
    EXPECT_EQ(asked(healfft_device_query, device, HEALFFT_DEVICE_MEMORY_BYTES),
              static_cast<int64_t>(properties.totalGlobalMem));
    check(healfft_device_name(device, &text));
    EXPECT_STREQ(text, properties.name);
    check_cuda(cudaSetDevice(device));
    EXPECT_EQ(asked(healfft_cuda_query, HEALFFT_CUDA_CURRENT_DEVICE), device);
  }
  std::thread([] {
    EXPECT_EQ(asked(healfft_cuda_query, HEALFFT_CUDA_CURRENT_DEVICE), 0);
    EXPECT_EQ(asked(healfft_stream_query, nullptr, HEALFFT_STREAM_IS_BUSY), 0);
  }).join();
}

TEST_P(SmallQueries, FollowAStream) {
  const Stream stream(backend());
  const auto is = [&](int32_t key) { return asked(healfft_stream_query, stream.get(), key); };
  EXPECT_EQ(is(HEALFFT_STREAM_IS_BUSY), 0);
  std::atomic_flag may_finish;
  const auto hold = [](void* flag) { static_cast<std::atomic_flag*>(flag)->wait(false); };
  check_cuda(cudaLaunchHostFunc(stream.get(), hold, &may_finish));
  EXPECT_EQ(is(HEALFFT_STREAM_IS_BUSY), 1);
  EXPECT_EQ(is(HEALFFT_STREAM_IS_CAPTURING), 0);
  may_finish.test_and_set();
  may_finish.notify_one();
  synchronize(backend(), stream.get());

  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  EXPECT_EQ(is(HEALFFT_STREAM_IS_CAPTURING), 1);
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamEndCapture(stream.get(), &graph));
  check_cuda(cudaGraphDestroy(graph));
}

TEST_P(SmallQueries, RefuseBadArguments) {
  int64_t value = 0;
  EXPECT_TRUE(is_refusal(healfft_cuda_query(99, &value), {"key = 99"}));
  EXPECT_TRUE(is_refusal(healfft_device_query(gpu_count(), HEALFFT_DEVICE_ARCHITECTURE, &value), {"device"}));
  EXPECT_TRUE(is_refusal(healfft_stream_query(nullptr, HEALFFT_STREAM_IS_BUSY, nullptr), {"value is NULL"}));
}

}  // namespace
}  // namespace healfft_test
