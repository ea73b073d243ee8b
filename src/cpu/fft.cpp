#include "src/cpu/fft.hpp"

#include <fftw3.h>
#include <pthread.h>

#include <algorithm>
#include <mutex>

#include "src/base/error.hpp"
#include "src/base/workspace.hpp"

namespace healfft::core {
namespace {

// FFTW uses wisdom only if it was made with these last two flags as well, and programs do not set both.
constexpr unsigned kFlags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT | FFTW_CONSERVE_MEMORY | FFTW_NO_BUFFERING;

// FFTW's own lock does nothing in a program that links libfftw3_omp.
std::mutex planner_mutex;

// A child must not inherit a planner that another thread is in the middle of.
[[maybe_unused]] const int kRegistered =
    pthread_atfork([] { planner_mutex.lock(); }, [] { planner_mutex.unlock(); }, [] { planner_mutex.unlock(); });

fftw_complex* as_fftw(ComplexDouble* line) { return reinterpret_cast<fftw_complex*>(line); }

struct AlignedArrays {
  explicit AlignedArrays(size_t length) : memory(2 * (length * sizeof(ComplexDouble) + kAlignment)) {
    Carver carver(memory.data());
    in = carver.take<ComplexDouble>(length);
    out = carver.take<ComplexDouble>(length);
  }

  std::vector<std::byte> memory;
  ComplexDouble* in;
  ComplexDouble* out;
};

#ifdef HEALFFT_SHARED_FFTW
// The host program uses the same planner: it may be planning now, and may have asked for threads.
template <class Plan>
fftw_plan with_own_settings(Plan plan) {
  static std::once_flag once;
  std::call_once(once, fftw_make_planner_thread_safe);
  const int threads = fftw_planner_nthreads();
  if (threads == 1) return plan();
  fftw_init_threads();  // Without it, the next call could clean up the host's plans.
  fftw_plan_with_nthreads(1);
  fftw_plan made = plan();
  fftw_plan_with_nthreads(threads);
  return made;
}
#else
template <class Plan>
fftw_plan with_own_settings(Plan plan) {
  return plan();
}
#endif

}  // namespace

Fft::Fft(int32_t length, Direction direction) {
  const AlignedArrays arrays(length);
  const int sign = direction == Direction::kForward ? FFTW_FORWARD : FFTW_BACKWARD;
  const std::scoped_lock lock(planner_mutex);
  plan_.reset(with_own_settings(
      [&] { return fftw_plan_dft_1d(length, as_fftw(arrays.in), as_fftw(arrays.out), sign, kFlags); }));
  if (!plan_) fail(HEALFFT_ERROR_BACKEND_FAILURE, "FFTW cannot plan length {}", length);
}

void Fft::operator()(ComplexDouble* in, ComplexDouble* out) const {
  fftw_execute_dft(plan_.get(), as_fftw(in), as_fftw(out));
}

std::vector<ComplexDouble> FftPair::spectrum_of(std::span<const ComplexDouble> values) const {
  const AlignedArrays arrays(values.size());
  std::ranges::copy(values, arrays.in);
  forward(arrays.in, arrays.out);
  return {arrays.out, arrays.out + values.size()};
}

void Fft::Destroy::operator()(fftw_plan_s* plan) const {
  const std::scoped_lock lock(planner_mutex);
  fftw_destroy_plan(plan);
}

}  // namespace healfft::core
