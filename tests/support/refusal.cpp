#include "support/refusal.h"

#include "support/checks.h"
#include "support/device.h"

namespace healfft_test {

SpoiltCall::SpoiltCall(const Plan& plan, Op op, const Call& call)
    : op_(op),
      backend_(plan.backend()),
      input_(random_input(plan.spec(), op, call.batch)),
      job_(plan, op, input_, call),
      expected_(run_valid_call()) {}

Values SpoiltCall::run_valid_call() {
  job_.enqueue();
  Values result = job_.result();
  job_.output().buffer().clear();
  return result;
}

testing::AssertionResult SpoiltCall::is_refused(const Spoil& spoil, const std::vector<std::string>& words,
                                                healfft_status expected) {
  Parts parts = {job_.arguments(), job_.call(), job_.solve_options()};
  parts.call = &parts.fields;
  parts.options = &parts.solve;
  spoil(parts);
  testing::AssertionResult result = is_refusal(invoke(parts), words, expected);
  synchronize(backend_, nullptr);
  if (result && !job_.output().buffer().is_clear()) result = testing::AssertionFailure() << "the output was written";
  return result << " (" << op_ << ")";
}

testing::AssertionResult SpoiltCall::still_works() {
  return testing::AssertionResult(same_bits(run_valid_call(), expected_)) << op_;
}

}  // namespace healfft_test
