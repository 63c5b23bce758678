// Network::run on one input and one output.
#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "helpers.hpp"

namespace lamina::test {
namespace {

TEST_CASE("a network gives the answers worked out by hand", "[oclgrind]") {
  Model model{2};
  model.dense(2, {1, 1, 1, 1}, {0, -1}, Activation::relu).dense(1, {1, -2}, {});
  Network<float> net{shared_context(), model};
  CHECK(net.input_width() == 2);
  CHECK(net.output_width() == 1);
  CHECK(net.run({0, 1}) == std::vector<float>{1});
  CHECK(net.run({1, 1}) == std::vector<float>{0});
}

TEMPLATE_TEST_CASE("any number of rows runs, 0 included", "[oclgrind]", float, double, half) {
  if (!device_has<TestType>()) LAMINA_SKIP("the device has no double precision");
  Network<TestType> net{shared_context(), plain_model()};
  for (const std::size_t rows : {1U, 0U, 3U, 4U, 1U}) {
    INFO(rows << " rows");
    CHECK(answers_as_plain(net, rows));
  }
}

TEST_CASE("data of any type is converted, and the result has the input's") {
  Network<float> net{shared_context(), plain_model()};
  const std::array<std::int16_t, plain_width> integers{3, -2, 0, 7, 1};
  const std::vector<double> expected = reference(plain_model(), integers);
  const std::vector<double> doubles(integers.begin(), integers.end());
  const std::vector<half> halves = Numbers{integers}.to_vector<half>();
  STATIC_REQUIRE(std::is_same_v<decltype(net.run(integers)), std::vector<float>>);
  STATIC_REQUIRE(std::is_same_v<decltype(net.run(doubles)), std::vector<double>>);
  STATIC_REQUIRE(std::is_same_v<decltype(net.run(halves)), std::vector<half>>);
  CHECK(relative_error(net.run(integers), expected) <= tolerance<float>);
  CHECK(relative_error(net.run(doubles), expected) <= tolerance<float>);
  CHECK(relative_error(net.run(halves), expected) <= tolerance<half>);
}

TEST_CASE("a half network takes and gives float, whether the host or the device converts") {
  Network<half> net{shared_context(), plain_model()};
  // Both in one class of batch sizes, so the same kernels run.
  const std::vector<float> x = plain_rows(1000);
  const std::vector<float> y = net.run(x);
  const std::vector<float> fewer = net.run(std::span(x).first(600 * plain_width));
  CHECK(relative_error(y, reference(plain_model(), x)) <= tolerance<half>);
  CHECK(std::equal(fewer.begin(), fewer.end(), y.begin()));
}

TEST_CASE("the output may be the input, or overlap it", "[oclgrind]") {
  Network<float> net{shared_context(), plain_model()};
  for (const std::size_t rows : {1U, 3U}) {
    for (const std::size_t shift : {0U, 2U}) {
      std::vector<float> memory = plain_rows(rows + 1);
      const std::span x = std::span(memory).first(rows * plain_width);
      const std::span y = std::span(memory).subspan(shift, x.size());
      const std::vector<float> expected = net.run(x);
      net.run(x, y);
      CHECK(std::equal(y.begin(), y.end(), expected.begin()));
    }
  }
}

TEST_CASE("the same rows give the same bits, from any Network of the model") {
  Network<float> net{shared_context(), plain_model()};
  Network<float> other{shared_context(), plain_model()};
  for (const std::size_t rows : {1U, 1000U}) {
    const std::vector<float> x = plain_rows(rows);
    const std::vector<float> first = net.run(x);
    CHECK(net.run(x) == first);
    CHECK(other.run(x) == first);
  }
}

TEST_CASE("a wrong length is refused, with the output untouched and the Network usable") {
  Network<float> net{shared_context(), plain_model()};
  std::vector<float> y(9, not_a_number);
  CHECK_ERROR(net.run(std::vector<float>(7)), ArgumentError,
              "the input \"input\" has 7 values, and a row has 5; pass a whole number of rows");
  CHECK_ERROR(net.run(plain_rows(2), y), ArgumentError,
              "the output \"output\" has 9 values; pass 10, which is 2 rows of 5");
  CHECK_ERROR(net.run(plain_rows(0), y), ArgumentError, "has 9 values; pass 0");
  CHECK(is_all_nan(y));
  CHECK(answers_as_plain(net));
}

TEST_CASE("a model or an option that cannot work is refused") {
  const auto load = [](const Model& model, const NetworkOptions& options) {
    return Network<float>{shared_context(), model, options}.input_width();
  };
  CHECK_ERROR(load(Model{}, {}), ModelError, "input");
  CHECK_ERROR(load(plain_model(), {.strategy = "magic"}), ArgumentError,
              "there is no strategy \"magic\"; choose one of");
  CHECK_ERROR(Model{3}.dense(2, {1, 2, 3, 4, 5}, {}), ModelError, "5");
}

TEST_CASE("a Network can be moved, and says so when the old one is used") {
  Network<float> first{shared_context(), plain_model()};
  CHECK(answers_as_plain(first));
  Network<float> second = std::move(first);
  CHECK(answers_as_plain(second));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_ERROR(first.run(plain_rows(1)), ArgumentError, "this Network was moved from");
  first = second.clone();
  CHECK(answers_as_plain(first));
}

TEST_CASE("a plan's source is the whole program of each launch") {
  Network<float> net{
      shared_context(), random_chain({7, 64}, Activation::relu), {.rows = 7, .strategy = "tiled"}};
  const std::vector<std::string> programs = net.source(7);
  REQUIRE(programs.size() == net.plan(7).launches());
  CHECK_THAT(programs.front(), Catch::Matchers::ContainsSubstring("#line 1 \"portable/tiled.cl\""));
  CHECK_THAT(programs.front(), Catch::Matchers::ContainsSubstring("#define DEPTH 7\n"));
  CHECK_THAT(programs.front(), !Catch::Matchers::ContainsSubstring("#include"));
}

TEST_CASE("a Network reports its plan, and the time of each step") {
  Network<float> net{shared_context(), plain_model()};
  const PlanReport plan = net.profile(3);
  REQUIRE(!plan.steps.empty());
  CHECK_THAT(plan.steps.front().work, Catch::Matchers::ContainsSubstring("dense 5x5 +relu"));
  CHECK(plan.launches() <= 2);
  for (const PlanStep& step : plan.steps) CHECK(step.microseconds > 0);
  CHECK(net.plan(3).steps.front().microseconds == 0);
  CHECK(answers_as_plain(net, 3));
}

}  // namespace
}  // namespace lamina::test
