#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <lamina/plan/plan_cache.hpp>

#include "helpers.hpp"
#include "support/files.hpp"

namespace lamina::test {
namespace {

constexpr std::size_t tuned_rows = 16;

std::vector<std::string> kernels_in(const PlanReport& plan) {
  std::vector<std::string> kernels;
  for (const PlanStep& step : plan.steps) kernels.push_back(step.kernel);
  return kernels;
}

bool has_tuned(const Context& context, const Model& model, std::size_t rows) {
  detail::Device& device = *detail::device_of(context);
  const auto prepared = std::make_shared<detail::PreparedModel>(model, ElementType::float32);
  return detail::PlanCache{device, prepared, {}, ""}.is_tuned(rows);
}

TEST_CASE("tuning keeps a right plan, and later Contexts find it") {
  const TempDir cache;
  const auto new_context = [&] { return Context{shared_context().queue(), {.cache_dir = cache.path()}}; };
  const Context first = new_context();
  Network<float> net{first, plain_model(), {.rows = tuned_rows}};
  CHECK(!has_tuned(first, plain_model(), tuned_rows));
  const TuningReport report = net.tune(tuned_rows, 1.5);
  CHECK(report.tried >= 2);
  CHECK(report.rejected == 0);
  CHECK(report.microseconds_after > 0);
  CHECK(answers_as_plain(net, tuned_rows));

  // Other weights of the same shapes share the result, so the option has nothing left to do.
  const Context second = new_context();
  CHECK(has_tuned(second, plain_model(2), tuned_rows));
  CHECK(!has_tuned(second, plain_model(2), 100 * tuned_rows));
  Network<float> later{second, plain_model(2), {.rows = tuned_rows, .tune_seconds = 1000}};
  CHECK(kernels_in(later.plan(tuned_rows)) == kernels_in(net.plan(tuned_rows)));
  CHECK(answers_as_plain(later, tuned_rows, 2));

  CHECK(later.tune(tuned_rows, 0).tried == 1);
  const Network<float> by_option{second, plain_model(), {.rows = tuned_rows / 2, .tune_seconds = 1e-3}};
  CHECK(has_tuned(second, plain_model(), tuned_rows / 2));
}

TEST_CASE("a trial refuses more rows than a plan can index") {
  const Context context{shared_context().queue(), {.cache_dir = ""}};
  detail::Device& device = *detail::device_of(context);
  const std::size_t largest = std::exchange(device.facts.largest_buffer, 4096);
  detail::PlanCache book{
      device, std::make_shared<detail::PreparedModel>(plain_model(), ElementType::float32), {}, ""};
  detail::Executable& plan = book.plan(tuned_rows);
  device.facts.largest_buffer = largest;
  CHECK_ERROR(detail::TestRun(device, book.problem(tuned_rows), 1000).run(plan), MemoryError,
              "pass fewer rows");
}

TEST_CASE("a tuning result that names no kernel of today is ignored") {
  const Context context{shared_context().queue(), {.cache_dir = ""}};
  detail::Device& device = *detail::device_of(context);
  const detail::PreparedModel prepared{plain_model(), ElementType::float32};
  const detail::Problem problem{prepared.schedule, device.facts, {}, 1};
  device.results.record(detail::tuning_key(problem, !device.portable), "0+1 retired:8x8\nnonsense");
  Network<float> net{context, plain_model()};
  CHECK(answers_as_plain(net));
}

}  // namespace
}  // namespace lamina::test
