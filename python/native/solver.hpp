// Runs healfft_solve or healfft_mpi_solve so that Ctrl-C stops it between two iterations.
#pragma once

#include <nanobind/nanobind.h>

#include <tuple>
#include <vector>

#include "owners.hpp"

namespace healfft::python {

using Reports = std::vector<std::tuple<int64_t, bool, double, double>>;

template <class Function, class Owner>
Reports run_solver(Function solve, Address stream, const Owner& plan, Address maps, Address alm,
                   const healfft_call& call, healfft_solve_options options) {
  options.monitor = [](void* released, int64_t /*item*/, const healfft_solve_report* /*so_far*/) -> int32_t {
    return static_cast<WithoutGil*>(released)->is_interrupted() ? 1 : 0;
  };
  std::vector<healfft_solve_report> reports(call.batch);
  healfft_status status = HEALFFT_SUCCESS;
  {
    WithoutGil released(plan.is_on_gpu());
    options.monitor_context = &released;
    status = solve(reinterpret_cast<healfft_stream>(stream), plan.get(), reinterpret_cast<const void*>(maps),
                   reinterpret_cast<void*>(alm), &call, &options, reports.data());
  }
  if (PyErr_Occurred() != nullptr) throw nanobind::python_error();
  check(status);
  Reports result;
  result.reserve(reports.size());
  for (const healfft_solve_report& report : reports)
    result.emplace_back(report.iterations, report.converged != 0, report.residual, report.normal_residual);
  return result;
}

}  // namespace healfft::python
