#include "src/cuda/fft_batch.hpp"

#include "src/cuda/status.hpp"

namespace healfft::core {

FftBatch::FftBatch(const Context& context, Precision precision, int32_t length, int64_t count)
    : cufft_(CufftLibrary::get()), context_(context), precision_(precision) {
  check(cufft_.create(&handle_), "create a handle");
  long long size = length;
  cufftResult result = cufft_.set_auto_allocation(handle_, 0);
  if (result == CUFFT_SUCCESS) {
    result = cufft_.make_plan_many(handle_, 1, &size, nullptr, 1, size, nullptr, 1, size,
                                   precision == Precision::kFloat ? CUFFT_C2C : CUFFT_Z2Z, count, &work_bytes_);
  }
  if (result == CUFFT_SUCCESS) return;
  cufft_.destroy(handle_);
  const int64_t bytes = count * length * 2 * static_cast<int64_t>(real_bytes(precision));
  check(result, formatted("plan {} FFTs of length {}, over {} bytes", count, length, bytes).c_str());
}

FftBatch::~FftBatch() {
  if (!CufftLibrary::is_shutting_down()) context_.while_current([&] { cufft_.destroy(handle_); });
}

void FftBatch::run(cudaStream_t stream, const void* in, void* out, int direction, void* work) const {
  const std::scoped_lock lock(mutex_);
  check(cufft_.set_stream(handle_, stream), "take the stream");
  if (work_bytes_ > 0) check(cufft_.set_work_area(handle_, work), "take the workspace");
  void* source = const_cast<void*>(in);
  check(precision_ == Precision::kFloat ? cufft_.execute_float(handle_, static_cast<cufftComplex*>(source),
                                                               static_cast<cufftComplex*>(out), direction)
                                        : cufft_.execute_double(handle_, static_cast<cufftDoubleComplex*>(source),
                                                                static_cast<cufftDoubleComplex*>(out), direction),
        "transform a batch of rings");
}

void transform_table(const Backend& backend, const Context& context, Precision precision, void* table, int32_t length,
                     int64_t count) {
  const FftBatch fft(context, precision, length, count);
  const auto work = backend.allocate_owned(fft.work_bytes());
  fft.run(backend.planning_stream(), table, table, CUFFT_FORWARD, work.get());
  backend.wait(backend.planning_stream());
}

}  // namespace healfft::core
