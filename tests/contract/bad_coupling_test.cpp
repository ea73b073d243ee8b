// What coupling plans and apodisation refuse, and the layout of their structs.
#include <cmath>
#include <functional>
#include <type_traits>

#include "support/checks.h"
#include "support/coupling_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

CouplingCase valid_case() {
  CouplingCase given{{{}, {0, HEALFFT_PARITY_ODD, 2, 2, 0, 0, 0, 0}}, 9, 7, 4};
  given.row_edges = {0, 4, 10};
  return given;
}

TEST(Abi, CouplingLayout) {
  using T = healfft_coupling_desc;
  using F = healfft_coupling_form;
  using Offsets = std::vector<size_t>;
  EXPECT_TRUE(std::has_unique_object_representations_v<T>) << "implicit padding";
  EXPECT_EQ((Offsets{offsetof(T, backend), offsetof(T, device), offsetof(T, threads), offsetof(T, precision),
                     offsetof(T, row_lmax), offsetof(T, column_lmax), offsetof(T, spectrum_lmax),
                     offsetof(T, spectrum_count), offsetof(T, forms), offsetof(T, form_count), offsetof(T, row_edges),
                     offsetof(T, row_bin_count), offsetof(T, column_edges), offsetof(T, column_bin_count), sizeof(T)}),
            (Offsets{4, 8, 12, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104}));
  EXPECT_EQ(
      (Offsets{offsetof(F, spectrum), offsetof(F, parity), offsetof(F, spin1), offsetof(F, spin2),
               offsetof(F, mask_spin1), offsetof(F, mask_spin2), offsetof(F, pure1), offsetof(F, pure2), sizeof(F)}),
      (Offsets{0, 4, 8, 12, 16, 20, 24, 28, 32}));
  EXPECT_EQ((std::vector<int>{HEALFFT_PARITY_BOTH, HEALFFT_PARITY_EVEN, HEALFFT_PARITY_ODD, HEALFFT_TAPER_C1,
                              HEALFFT_TAPER_C2}),
            (std::vector<int>{0, 1, 2, 0, 1}));
}

HEALFFT_SUITE(BadCoupling, on_both());

TEST_P(BadCoupling, DescriptionsAreRefusedByName) {
  using Desc = healfft_coupling_desc;
  using Form = healfft_coupling_form;
  const auto create = [](const std::function<void(Desc&, Form&)>& spoil) {
    CouplingCase given = valid_case();
    Desc desc = given.desc(backend());
    spoil(desc, given.forms[1]);
    healfft_plan* plan = nullptr;
    const healfft_status status = healfft_coupling_plan_create(&desc, &plan);
    EXPECT_EQ(plan, nullptr);
    return status;
  };
  const std::vector<std::pair<std::string, int64_t Desc::*>> sizes{
      {"precision", &Desc::precision},           {"row_lmax", &Desc::row_lmax},
      {"column_lmax", &Desc::column_lmax},       {"spectrum_lmax", &Desc::spectrum_lmax},
      {"spectrum_count", &Desc::spectrum_count}, {"form_count", &Desc::form_count},
      {"row_bin_count", &Desc::row_bin_count},   {"column_bin_count", &Desc::column_bin_count}};
  for (const auto& size : sizes) {
    for (const int64_t value : {int64_t{-1}, int64_t{HEALFFT_MAX_LMAX + 1}, INT64_MAX})
      EXPECT_TRUE(is_refusal(create([&](Desc& desc, Form&) { desc.*size.second = value; }), {size.first}));
  }
  EXPECT_TRUE(is_refusal(create([](Desc& desc, Form&) { desc.forms = nullptr; }), {"forms", "NULL"}));
  EXPECT_TRUE(is_refusal(create([](Desc& desc, Form&) { desc.threads = -1; }), {"threads"}));
  EXPECT_TRUE(is_refusal(create([](Desc& desc, Form&) { desc.row_lmax = 8; }), {"row_edges", "10"}));
  const std::array<int64_t, 3> repeated{0, 4, 4};
  EXPECT_TRUE(is_refusal(create([&](Desc& desc, Form&) { desc.row_edges = repeated.data(); }), {"row_edges", "4"}));
  EXPECT_TRUE(is_refusal(create([](Desc&, Form& form) { form.spectrum = 1; }), {"spectrum"}));
  EXPECT_TRUE(is_refusal(create([](Desc&, Form& form) { form.parity = 3; }), {"parity"}));
  EXPECT_TRUE(is_refusal(create([](Desc&, Form& form) { form.pure1 = 2; }), {"pure1"}));
  EXPECT_TRUE(is_refusal(create([](Desc&, Form& form) { form.pure2 = form.spin2 = 1; }), {"pure2"}));
  EXPECT_TRUE(is_refusal(create([](Desc&, Form& form) { form.pure2 = form.mask_spin2 = 1; }), {"pure2"}));
  for (const int32_t spin : {4, -4, INT32_MIN})
    EXPECT_TRUE(
        is_refusal(create([&](Desc&, Form& form) { form.spin1 = spin; }), {"spin1"}, HEALFFT_ERROR_UNSUPPORTED));
  EXPECT_TRUE(
      is_refusal(create([](Desc&, Form& form) { form.mask_spin2 = 2; }), {"mask_spin2"}, HEALFFT_ERROR_UNSUPPORTED));
}

TEST_P(BadCoupling, ABadCallWritesNothing) {
  CouplingJob job(backend(), valid_case(), random_values(5, 1));
  const healfft_call valid = job.call();
  const auto spoilt = [&](const std::function<void(healfft_call&)>& spoil) {
    spoil(job.call() = valid);
    return job.enqueue();
  };
  EXPECT_TRUE(is_refusal(spoilt([](healfft_call& call) { call.flags = HEALFFT_ACCUMULATE; }), {"flags"}));
  EXPECT_TRUE(is_refusal(spoilt([](healfft_call& call) { call.out_stride = 3; }), {"out_stride"}));
  EXPECT_TRUE(is_refusal(spoilt([](healfft_call& call) { --call.workspace_bytes; }), {"workspace_bytes"},
                         HEALFFT_ERROR_WORKSPACE_TOO_SMALL));
  EXPECT_EQ(spoilt([](healfft_call& call) { call.batch = 0; }), HEALFFT_SUCCESS);
  auto* matrices = reinterpret_cast<double*>(job.matrices().buffer().data());
  const auto compute = [&](const healfft_plan* plan, const double* spectra) {
    return healfft_coupling_matrices(nullptr, plan, spectra, nullptr, nullptr, matrices, nullptr);
  };
  EXPECT_TRUE(is_refusal(compute(job.plan(), nullptr), {"spectra", "NULL"}));
  EXPECT_TRUE(is_refusal(compute(job.plan(), matrices), {"matrices", "overlaps"}));
  EXPECT_TRUE(is_refusal(compute(Plan(backend(), {.nside = 1}).get(), matrices), {"healfft_coupling_plan_create"}));
  EXPECT_TRUE(is_refusal(healfft_forward(nullptr, job.plan(), matrices, matrices, nullptr), {"coupling"}));
  EXPECT_TRUE(is_refusal(healfft_alm2cl(nullptr, job.plan(), matrices, nullptr, matrices, nullptr), {"coupling"}));
  EXPECT_TRUE(job.matrices().buffer().is_clear());
}

TEST_P(BadCoupling, ApodizationNeedsOneWholeMapAndARadius) {
  const Buffer buffer(backend(), 24 * sizeof(double));
  const auto apodize = [&](const Spec& spec, int32_t taper, double radius) {
    return healfft_apodize(nullptr, Plan(backend(), spec).get(), taper, radius, buffer.data(), buffer.data(), nullptr);
  };
  EXPECT_TRUE(is_refusal(apodize({.nside = 1}, 2, 0.1), {"taper"}));
  for (const double radius : {-0.1, 3.2, std::nan("")})
    EXPECT_TRUE(is_refusal(apodize({.nside = 1}, 0, radius), {"radius"}));
  EXPECT_TRUE(is_refusal(apodize({.nside = 1, .lmax = 2, .spin = 1}, 0, 0.1), {"healfft_apodize", "real"}));
  EXPECT_TRUE(is_refusal(apodize({.nside = 1, .rings = {1}}, 0, 0.1), {"healfft_apodize", "rings"}));
}

}  // namespace
}  // namespace healfft_test
