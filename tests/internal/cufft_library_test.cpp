// Loading cuFFT, which needs no GPU.
#include "src/cuda/cufft_library.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <string>

#include "src/base/error.hpp"

namespace healfft::core {
namespace {

std::string refusal_of(const char* file) {
  try {
    const CufftLibrary library(file);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), HEALFFT_ERROR_BACKEND_UNAVAILABLE);
    return error.what();
  }
  return "";
}

template <class Function>
std::string name_of(Function function) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(function), &info) == 0 ? "" : info.dli_sname;
}

TEST(CufftLibrary, HasEachFunctionOfTheToolkitsCufft) {
  const CufftLibrary& cufft = CufftLibrary::get();
  EXPECT_EQ(name_of(cufft.create), "cufftCreate");
  EXPECT_EQ(name_of(cufft.destroy), "cufftDestroy");
  EXPECT_EQ(name_of(cufft.set_auto_allocation), "cufftSetAutoAllocation");
  EXPECT_EQ(name_of(cufft.make_plan_many), "cufftMakePlanMany64");
  EXPECT_EQ(name_of(cufft.set_stream), "cufftSetStream");
  EXPECT_EQ(name_of(cufft.set_work_area), "cufftSetWorkArea");
  EXPECT_EQ(name_of(cufft.execute_float), "cufftExecC2C");
  EXPECT_EQ(name_of(cufft.execute_double), "cufftExecZ2Z");
}

TEST(CufftLibrary, AMissingFileIsNamedWithTheRemedy) {
  const std::string message = refusal_of("libcufft.so.0");
  EXPECT_NE(message.find("libcufft.so.0"), std::string::npos) << message;
  EXPECT_NE(message.find("LD_LIBRARY_PATH"), std::string::npos) << message;
}

TEST(CufftLibrary, AMissingFunctionIsNamed) {
  EXPECT_NE(refusal_of("libm.so.6").find("cufftCreate"), std::string::npos);
}

}  // namespace
}  // namespace healfft::core
