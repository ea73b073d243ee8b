#include "support/coupling_job.h"

#include <stdexcept>

#include "support/device.h"

namespace healfft_test {

healfft_coupling_desc CouplingCase::desc(int32_t backend) const {
  healfft_coupling_desc desc = healfft_coupling_desc_of(row_lmax, spectrum_lmax, forms.data(), std::ssize(forms));
  desc.backend = backend;
  desc.threads = threads;
  desc.precision = precision;
  desc.column_lmax = column_lmax;
  desc.spectrum_count = spectrum_count;
  if (!row_edges.empty()) {
    desc.row_edges = row_edges.data();
    desc.row_bin_count = rows();
  }
  if (!column_edges.empty()) {
    desc.column_edges = column_edges.data();
    desc.column_bin_count = columns();
  }
  return desc;
}

CouplingJob::CouplingJob(int32_t backend, const CouplingCase& given, View spectra, const Call& call)
    : backend_(backend),
      spectra_(backend, {HEALFFT_F64, std::ssize(spectra) / call.batch, call.batch, call.in_gap}, call.placement),
      matrices_(backend,
                {given.precision, std::ssize(given.forms) * given.rows() * given.columns(), call.batch, call.out_gap},
                call.placement) {
  const healfft_coupling_desc desc = given.desc(backend);
  healfft_plan* made = nullptr;
  check(healfft_coupling_plan_create(&desc, &made));
  plan_.reset(made);
  spectra_.write(spectra);
  const auto place = [&](std::optional<Array>& array, const Values& values) {
    if (!values.empty())
      array.emplace(backend, ArrayLayout{HEALFFT_F64, std::ssize(values)}, call.placement).write(values);
  };
  place(row_factors_, given.row_factors);
  place(column_factors_, given.column_factors);
  call_.flags = call.flags;
  call_.batch = call.batch;
  if (call.in_gap != 0) call_.in_stride = std::ssize(spectra) / call.batch + call.in_gap;
  if (call.out_gap != 0) call_.out_stride = std::ssize(given.forms) * given.rows() * given.columns() + call.out_gap;
  if (call.workspace == Workspace::kNone) return;
  check(healfft_workspace_size(made, &call_, &call_.workspace_bytes));
  workspace_.emplace(backend, call_.workspace_bytes, call.placement);
  if (call.workspace == Workspace::kNanFilled) workspace_->clear();
  call_.workspace = workspace_->data();
}

healfft_status CouplingJob::enqueue(healfft_stream stream) {
  const auto doubles = [](const Array& array) { return reinterpret_cast<const double*>(array.buffer().data()); };
  return healfft_coupling_matrices(stream, plan(), doubles(spectra_), row_factors_ ? doubles(*row_factors_) : nullptr,
                                   column_factors_ ? doubles(*column_factors_) : nullptr, matrices_.buffer().data(),
                                   &call_);
}

Values CouplingJob::result(healfft_stream stream) const {
  synchronize(backend_, stream);
  if (workspace_ && !workspace_->guards_intact()) throw std::runtime_error("the call wrote outside its workspace");
  return matrices_.read();
}

}  // namespace healfft_test
