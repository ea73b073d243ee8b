#include "support/checks.h"

#include <cctype>
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "support/sample_grids.h"

namespace healfft_test {
namespace {

void expect_adjoint_pair(const Plan& plan, Op to_map, Op to_coefficients, const Call& call) {
  const Spec& spec = plan.spec();
  const Values a = random_input(spec, to_map, call.batch);
  const Values f = random_input(spec, to_coefficients, call.batch);
  const Values image = plan.run(to_map, a, call);
  const long double difference =
      map_product(spec, image, f) - coefficient_product(spec, a, plan.run(to_coefficients, f, call));
  const long double scale = std::sqrt(map_product(spec, image, image) * map_product(spec, f, f));
  EXPECT_LE(std::abs(difference) / scale, spec.precision == HEALFFT_F64 ? 1e-14 : 1e-6) << describe(spec, to_map, call);
}

bool has_word(const std::string& text, const std::string& word) {
  const auto is_word_character = [&](size_t i) {
    return i < text.size() && (std::isalnum(static_cast<unsigned char>(text[i])) != 0 || text[i] == '_');
  };
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_word_character(at - 1)) && !is_word_character(at + word.size())) return true;
  }
  return false;
}

}  // namespace

testing::Message describe(const Spec& spec, Op op, const Call& call) {
  return testing::Message() << op << " of " << spec << " with " << call;
}

double error_bound(const Spec& spec, const Call& call) {
  return error_bound(spec) * static_cast<double>(1 + 2 * call.iterations);
}

void expect_matches_reference(const Plan& plan, Op op, Call call) {
  const Spec& spec = plan.spec();
  if ((call.flags & HEALFFT_ACCUMULATE) != 0) {
    call.initial_output = random_values(call.batch * output_shape(spec, op).scalars(), 99);
  }
  SCOPED_TRACE(describe(spec, op, call));
  Values input = random_input(spec, op, call.batch);
  if ((call.flags & HEALFFT_ZERO_UNSEEN) != 0 && reads_maps(op) && !spec.is_complex()) {
    for (size_t i = 3; i < input.size(); i += 7) input[i] = HEALFFT_UNSEEN;
  }
  if (reads_maps(op)) input = with_holes_set(spec, input, map_shape(spec).element_scalars, NAN);
  call.pixel_factors = with_holes_set(spec, call.pixel_factors, 1, NAN);
  EXPECT_LE(relative_error(plan.run(op, input, call), reference::apply(spec, op, input, call)),
            error_bound(spec, call));
}

void expect_operators_match_reference(const Plan& plan, const Call& call) {
  for (const Op op : operators_of(plan.spec())) expect_matches_reference(plan, op, call);
}

void expect_both_precisions_match_reference(int32_t backend, const Spec& spec) {
  const auto pixels = static_cast<double>(spec.pixel_count());
  const double weight = std::numbers::pi / static_cast<double>(3 * spec.nside * spec.nside);
  const Values alm = random_input(spec, Op::kInverse);
  Values map = random_input(spec, Op::kForward);
  // Where a_00 is nearly the whole result, it must not cancel by chance: that would leave no digits to compare.
  if (spec.lmax <= 1) map = add_scaled(map, 4 / std::sqrt(pixels), Values(map.size(), 1));
  const Values synthesis = reference::apply(spec, Op::kInverse, alm);
  const Values projection = reference::apply(spec, Op::kInverseAdjoint, map);
  for (const int32_t precision : kPrecisions) {
    const Plan plan(backend, with_precision(spec, precision));
    for (const Op op : kOperators) {
      SCOPED_TRACE(describe(plan.spec(), op));
      const bool is_weighted = op == Op::kForward || op == Op::kForwardAdjoint;
      const Values expected = scaled(reads_maps(op) ? projection : synthesis, is_weighted ? weight : 1);
      EXPECT_LE(relative_error(plan.run(op, reads_maps(op) ? map : alm), expected), error_bound(plan.spec()));
    }
  }
}

void expect_adjoint_pairs(const Plan& plan, const Call& call) {
  expect_adjoint_pair(plan, Op::kInverse, Op::kInverseAdjoint, call);
  if (!plan.spec().is_at_points()) expect_adjoint_pair(plan, Op::kForwardAdjoint, Op::kForward, call);
}

testing::AssertionResult is_refusal(healfft_status status, const std::vector<std::string>& words,
                                    healfft_status expected) {
  const std::string message = status == HEALFFT_SUCCESS ? "" : healfft_last_error();
  if (status != expected) {
    return testing::AssertionFailure() << "status " << status << " instead of " << expected << " for "
                                       << testing::PrintToString(words) << ": " << message;
  }
  for (const std::string& word : words) {
    if (!has_word(message, word)) return testing::AssertionFailure() << '"' << message << "\" lacks \"" << word << '"';
  }
  return testing::AssertionSuccess();
}

}  // namespace healfft_test
