// An expectation that some work throws healfft::Error with these words.
#pragma once

#include <gtest/gtest.h>
#include <healfft/healfft.hpp>

template <class Work>
testing::AssertionResult refused(Work work, std::string_view words,
                                 healfft_status status = HEALFFT_ERROR_INVALID_ARGUMENT) {
  try {
    work();
  } catch (const healfft::Error& error) {
    if (error.status() == status && std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "status " << error.status() << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}
