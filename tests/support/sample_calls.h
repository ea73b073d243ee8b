// Calls for the tests that sanitizers run. Arrays have no guards and workspaces no contents, so that the tool sees each
// stray or uninitialised access.
#pragma once

#include "support/call.h"

namespace healfft_test {

Call bare_call(int64_t batch);
// Every option that the plan takes, at once.
Call with_every_option(const Spec& spec);

}  // namespace healfft_test
