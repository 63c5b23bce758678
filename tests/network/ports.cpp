// Named tensors, integer ports and table look-ups.
#include <array>
#include <cstdint>
#include <vector>

#include "helpers.hpp"

namespace lamina::test {
namespace {

/// "masked" is "x" where "mask" is true, and -1 elsewhere; "next" is "id" + 1.
Model model_with_ports() {
  Model model;
  const Value x = model.input("x", 2);
  const Value mask = model.input("mask", 2, ElementType::boolean);
  const Value id = model.input("id", 1, ElementType::int64);
  model.output("masked", model.apply(Function::where, {mask, x, model.constant({-1})}));
  return model.output("next", model.apply(Function::add, {id, model.constant(std::array{1})}));
}

struct PortData {
  std::vector<float> x{0.5, 1.5, 2.5, 3.5};
  std::array<bool, 4> mask{true, false, false, true};
  /// No real type holds the first exactly.
  std::vector<std::int64_t> id{(std::int64_t{1} << 60U) + 1, -5};
  std::vector<float> masked = std::vector<float>(4);
  std::vector<std::int64_t> next = std::vector<std::int64_t>(2);

  template <class T>
  void check(Network<T>& net) {
    net.run({{"id", id}, {"x", x}, {"mask", mask}}, {{"next", next}, {"masked", masked}});
    CHECK(masked == std::vector<float>{0.5, -1, -1, 3.5});
    CHECK(next == std::vector<std::int64_t>{id[0] + 1, -4});
  }
};

TEMPLATE_TEST_CASE("named tensors come in any order, and integers stay exact", "[oclgrind]", float, half) {
  Network<TestType> net{shared_context(), model_with_ports(), {.rows = 2}};
  REQUIRE(net.inputs().size() == 3);
  CHECK(net.inputs()[1].type == ElementType::boolean);
  CHECK(net.outputs()[1].name == "next");
  PortData{}.check(net);
}

TEST_CASE("outputs may be left out, and take any type") {
  Network<float> net{shared_context(), model_with_ports(), {.rows = 2}};
  PortData data;
  const std::vector<std::uint8_t> id{7, 254};
  std::vector<double> next(2);
  net.run({{"x", data.x}, {"mask", data.mask}, {"id", id}}, {{"next", next}});
  CHECK(next == std::vector<double>{8, 255});
  std::vector<std::int8_t> masked(4);
  net.run({{"x", data.x}, {"mask", data.mask}, {"id", id}}, {{"masked", masked}});
  CHECK(masked == std::vector<std::int8_t>{0, -1, -1, 3});
  net.run({{"x", data.x}, {"mask", data.mask}, {"id", id}}, {});
  data.check(net);
}

TEST_CASE("a wrong name or row count is refused, and the Network is usable afterwards") {
  Network<float> net{shared_context(), model_with_ports(), {.rows = 2}};
  PortData data;
  const auto run = [&](std::vector<Input> inputs, std::vector<Output> outputs) {
    inputs.emplace_back("x", data.x);
    inputs.emplace_back("mask", data.mask);
    net.run(inputs, outputs);
  };
  const Input id{"id", data.id};
  const Output next{"next", data.next};
  CHECK_ERROR(run({}, {next}), ArgumentError, R"(the input "id" is missing; pass all of "x", "mask", "id")");
  CHECK_ERROR(run({id, id}, {next}), ArgumentError, R"(the input "id" is given twice)");
  CHECK_ERROR(run({id}, {next, next}), ArgumentError, R"(the output "next" is given twice)");
  CHECK_ERROR(run({{"ID", data.id}}, {next}), ArgumentError,
              R"(no input "ID"; its inputs are "x", "mask", "id")");
  CHECK_ERROR(run({id}, {{"y", data.next}}), ArgumentError,
              R"(no output "y"; its outputs are "masked", "next")");
  CHECK_ERROR(run({{"id", data.x}}, {next}), ArgumentError,
              R"("id" has 4 values; pass 2, which is 2 rows of 1)");
  CHECK_ERROR(net.run(data.x), ArgumentError, "use the form that takes names");
  CHECK_ERROR(net.output_width(), ArgumentError, "needs a model with one output, and this one has 2");
  data.check(net);
}

TEST_CASE("an index outside its table is reported with its row, and only for that call", "[oclgrind]") {
  Model model;
  model.output("entry",
               model.lookup(model.input("index", 1, ElementType::int32), {10, 11, 20, 21, 30, 31}, 2));
  Network<float> net{shared_context(), model};
  CHECK_ERROR(net.run(std::array{0, 2, 3}), ArgumentError, "row 2");
  CHECK(net.run(std::array{0, -1, 1}) == std::vector<float>{10, 11, 30, 31, 20, 21});
  CHECK_ERROR(net.run(std::array{-4}), ArgumentError, "-4");
  CHECK_ERROR(net.run(std::array{std::int64_t{1} << 32U}), ArgumentError, "4294967296");
  CHECK(net.run(std::array{-3}) == std::vector<float>{10, 11});
  if (is_simulated()) return;

  std::vector<std::int32_t> many(200'000, 1);
  many[150'000] = 3;
  CHECK_ERROR(net.run(many), ArgumentError, "row 150000");
  many[150'000] = 2;
  CHECK(net.run(many)[300'000] == 30);
}

}  // namespace
}  // namespace lamina::test
