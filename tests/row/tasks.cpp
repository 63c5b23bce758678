#include <vector>

#include <lamina/device/facts.hpp>
#include <lamina/strategies/one_launch/tasks.hpp>

#include "support/catch.hpp"
#include "support/networks.hpp"

namespace lamina::test {

TEST_CASE("a task that computes a constant still waits for each row", "[host]") {
  Model model{3};
  model.output("output", random_dense(model, model.last(), 2, Activation::tanh, 1));
  model.output("fixed", model.constant({1, 2}));
  const detail::Schedule schedule = detail::schedule(model.graph());
  const detail::DeviceFacts device;
  const detail::one_launch::RowLayout layout{{schedule, device, {}, 1}, {512, 4, true}};
  const std::vector<detail::one_launch::Task> tasks = detail::one_launch::tasks_of(layout);
  REQUIRE(tasks.size() == 2);
  CHECK_FALSE(tasks.back().sliced);
  CHECK(tasks.back().needs_inputs);
}

}  // namespace lamina::test
