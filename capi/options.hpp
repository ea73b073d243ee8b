// Checks single arguments, and reads the option structs of calls.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/plan_spec.hpp"

namespace healfft::capi {

constexpr int64_t kMostBytes = int64_t{1} << 56;  // beyond any address space, and far from overflow

// Each returns its value, or refuses it by name.
int32_t checked_range(const char* name, int64_t value, int64_t lowest, int64_t highest);
int32_t checked_choice(const char* name, int64_t value, int32_t last);
void require_not_negative(const char* name, int64_t value);
int32_t checked_nside(int64_t nside);
int32_t checked_ordering(const char* name, int32_t ordering);
void require_orderable(int32_t nside, int32_t ordering);

// A strictly ascending list that is not empty; or NULL and 0, which give an empty one.
std::vector<int32_t> read_subset(const char* name, const int64_t* list, const char* count_name, int64_t count,
                                 int32_t lowest, int32_t highest);

// A null struct gives the defaults. A call may have the flags of the transforms, and `more_flags`.
healfft_call read_call(const healfft_call* call, uint32_t more_flags = 0);
healfft_solve_options read_solve_options(const healfft_solve_options* options);
healfft_synalm_options read_synalm_options(const healfft_synalm_options* options);

// Refuses the options that this kind of plan does not take.
void check_call_suits(const core::PlanSpec& spec, const healfft_call& call);

// For a function that takes no flags but HOST_ARRAYS and `allowed_flags`, and no factors or points.
void check_plain_call(const char* function, const healfft_call& call, uint32_t allowed_flags = 0);

}  // namespace healfft::capi
