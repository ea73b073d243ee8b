// Spectra, filters, beams, draws and ring statistics. Names read backend/spectra/function/size[_options].
// The baseline is the time to stay under on a GPU, so `ratio` should be at most 1: 20 us plus three times the call's
// bytes at copy speed, or 1 ms for a draw, or 5 ms for either function of many fields.
#include <algorithm>
#include <string>
#include <vector>

#include "benchmarks.hpp"
#include "support/device.hpp"
#include "support/harness.hpp"

namespace bench {
namespace {

constexpr double kLaunchSeconds = 20e-6;
constexpr double kDrawSeconds = 1e-3;
constexpr double kFieldsSeconds = 5e-3;
constexpr int64_t kFields = 30;

struct Variant {
  std::string suffix = {};
  int32_t precision = HEALFFT_F64;
  int32_t field = HEALFFT_FIELD_REAL;
  int32_t layout = HEALFFT_ALM_DEFAULT;
  int32_t ordering = HEALFFT_ORDER_RING;
  int64_t lmax_over_nside = 2;
};

healfft_plan_desc describe(int32_t backend, const Variant& variant) {
  const int64_t nside = backend == HEALFFT_BACKEND_CUDA ? 2048 : 512;
  healfft_plan_desc desc = healfft_sht_desc(nside, variant.lmax_over_nside * nside);
  desc.transform = HEALFFT_TRANSFORM_NONE;
  desc.backend = backend;
  desc.precision = variant.precision;
  desc.field = variant.field;
  desc.spin = variant.field == HEALFFT_FIELD_TQU ? 2 : 0;
  desc.alm_layout = variant.layout;
  desc.ordering = variant.ordering;
  return desc;
}

double* doubles(const Buffer& buffer) { return reinterpret_cast<double*>(buffer.data()); }

Buffer random_array(const healfft::Plan& plan, int32_t size_key) {
  return Buffer::random(plan.desc().backend, plan.query(size_key), plan.desc().precision);
}

Measurement timed(int32_t backend, size_t bytes, const std::function<void()>& work) {
  Measurement result{.seconds = median_seconds(backend, work), .bytes = static_cast<double>(bytes)};
  if (backend == HEALFFT_BACKEND_CUDA) {
    const Measurement& ceiling = copy_ceiling(backend);
    result.baseline_seconds = kLaunchSeconds + 3 * result.bytes * ceiling.seconds / ceiling.bytes;
  }
  return result;
}

Measurement measure_alm2cl(const healfft::Plan& plan, bool cross) {
  const int32_t backend = plan.desc().backend;
  const Buffer alm = random_array(plan, HEALFFT_QUERY_FORWARD_OUT_BYTES);
  const Buffer other = random_array(plan, HEALFFT_QUERY_FORWARD_OUT_BYTES);
  const Buffer cl(backend, plan.spectra_count() * sizeof(double));
  const Measurement result = timed(backend, (cross ? 2 : 1) * alm.size() + cl.size(), [&] {
    plan.alm2cl(timed_stream(backend), alm.data(), cross ? other.data() : nullptr, doubles(cl));
  });
  cl.require_written(HEALFFT_F64);
  return result;
}

Measurement measure_almxfl(const healfft::Plan& plan) {
  const int32_t backend = plan.desc().backend;
  const Buffer in = random_array(plan, HEALFFT_QUERY_FORWARD_OUT_BYTES);
  const Buffer fl = Buffer::random(backend, (plan.desc().lmax + 1) * sizeof(double), HEALFFT_F64);
  const Buffer out(backend, in.size());
  const Measurement result = timed(backend, in.size() + fl.size() + out.size(),
                                   [&] { plan.almxfl(timed_stream(backend), in.data(), doubles(fl), out.data()); });
  out.require_written(plan.desc().precision);
  return result;
}

Measurement measure_beam(const healfft::Plan& plan) {
  const int32_t backend = plan.desc().backend;
  const Buffer beam(backend, plan.beam_count() * sizeof(double));
  const Measurement result =
      timed(backend, beam.size(), [&] { plan.gauss_beam(timed_stream(backend), 1e-3, doubles(beam)); });
  beam.require_written(HEALFFT_F64);
  return result;
}

Measurement measure_synalm(const healfft::Plan& plan) {
  const int32_t backend = plan.desc().backend;
  std::vector<double> spectra(plan.spectra_count(), 0.3);
  std::fill_n(spectra.begin(), plan.beam_count(), 1.0);  // The auto spectra come first.
  const Buffer cl(backend, spectra.size() * sizeof(double));
  copy(backend, cl.data(), spectra.data(), cl.size());
  const Buffer alm(backend, plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES));
  const Buffer status(backend, sizeof(int32_t));
  Measurement result = timed(backend, cl.size() + alm.size(), [&] {
    plan.synalm(timed_stream(backend), doubles(cl), alm.data(), {}, healfft_default_synalm_options(),
                reinterpret_cast<int32_t*>(status.data()));
  });
  alm.require_written(plan.desc().precision);
  if (backend == HEALFFT_BACKEND_CUDA) result.baseline_seconds = kDrawSeconds;
  return result;
}

Measurement measure_fields(const healfft::Plan& plan, bool draws) {
  const int32_t backend = plan.desc().backend;
  const int64_t degrees = plan.desc().lmax + 1;
  std::vector<double> spectra(kFields * kFields * degrees, 0.3);
  for (int64_t field = 0; field < kFields; ++field)
    std::fill_n(&spectra[field * (kFields + 1) * degrees], degrees, 1.0);
  const Buffer covariance(backend, spectra.size() * sizeof(double));
  copy(backend, covariance.data(), spectra.data(), covariance.size());
  const Buffer alm(backend, kFields * plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES));
  const Buffer workspace(backend, plan.draw_fields_workspace_size(kFields));
  const Buffer measured(backend, covariance.size());
  const std::function<void()> draw = [&] {
    plan.draw_fields(timed_stream(backend), kFields, doubles(covariance), alm.data(), {.workspace = workspace.span()});
  };
  const std::function<void()> measure = [&] {
    plan.cross_spectra(timed_stream(backend), kFields, alm.data(), nullptr, doubles(measured));
  };
  draw();
  Measurement result = timed(backend, covariance.size() + alm.size(), draws ? draw : measure);
  draws ? alm.require_written(plan.desc().precision) : measured.require_written(HEALFFT_F64);
  if (backend == HEALFFT_BACKEND_CUDA) result.baseline_seconds = kFieldsSeconds;
  return result;
}

Measurement measure_rings(const healfft::Plan& plan, int32_t statistic) {
  const int32_t backend = plan.desc().backend;
  const Buffer map = random_array(plan, HEALFFT_QUERY_FORWARD_IN_BYTES);
  const Buffer out(backend, plan.ring_statistics_count() * sizeof(double));
  Measurement result = timed(backend, map.size() + out.size(),
                             [&] { plan.ring_reduce(timed_stream(backend), statistic, true, map.data(), out.data()); });
  out.require_written(HEALFFT_F64);
  result.pixels = static_cast<double>(plan.forward_in_count());
  return result;
}

}  // namespace

void add_spectra_benchmarks(int32_t backend) {
  const auto add = [=](const std::string& function, const Variant& variant, auto measure, auto... arguments) {
    const healfft_plan_desc desc = describe(backend, variant);
    const std::string size = "/n" + std::to_string(desc.nside) + "_l" + std::to_string(desc.lmax);
    add_benchmark(backend_name(backend) + "/spectra/" + function + size + variant.suffix,
                  [=] { return measure(shared_plan(desc).plan, arguments...); });
  };
  const Variant polarised{"_tqu", HEALFFT_F64, HEALFFT_FIELD_TQU};
  for (const Variant& variant : {Variant{},
                                 {"_f32", HEALFFT_F32},
                                 polarised,
                                 {"_tqu_f32", HEALFFT_F32, HEALFFT_FIELD_TQU},
                                 {.suffix = "_l_major", .layout = HEALFFT_ALM_L_MAJOR},
                                 {.suffix = "_dense", .layout = HEALFFT_ALM_DENSE},
                                 {.suffix = "_packed", .layout = HEALFFT_ALM_REAL_PACKED}}) {
    add("alm2cl", variant, measure_alm2cl, false);
    add("alm2cl_cross", variant, measure_alm2cl, true);
    add("almxfl", variant, measure_almxfl);
    add("synalm", variant, measure_synalm);
  }
  for (Variant variant : {Variant{}, {"_f32", HEALFFT_F32}, {.suffix = "_l_major", .layout = HEALFFT_ALM_L_MAJOR}}) {
    variant.lmax_over_nside = 1;
    add("draw_30_fields", variant, measure_fields, true);
    add("cross_30_spectra", variant, measure_fields, false);
  }
  add("gauss_beam", polarised, measure_beam);
  for (const Variant& variant :
       {Variant{},
        {"_f32", HEALFFT_F32},
        {.suffix = "_nested", .ordering = HEALFFT_ORDER_NESTED},
        {.suffix = "_nested_f32", .precision = HEALFFT_F32, .ordering = HEALFFT_ORDER_NESTED}}) {
    add("ring_mean", variant, measure_rings, HEALFFT_REDUCE_MEAN);
    add("ring_argmax", variant, measure_rings, HEALFFT_REDUCE_ARGMAX);
  }
}

}  // namespace bench
