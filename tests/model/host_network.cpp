// What a program can learn from a Model, and do with it, without a device.
#include <array>
#include <cstdint>
#include <vector>

#include <lamina/train.hpp>

#include "support/catch.hpp"

namespace lamina::test {

TEST_CASE("A HostNetwork gives the reference's answer", "[host]") {
  const Model model = random_model({37, 20, 3}, {.output = Activation::softmax});
  std::vector<double> x(2 * std::size_t{37});
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<double>(i % 7) - 3;
  const std::vector<double> expected = reference(model, x);
  for (const auto& [precision, error] :
       {std::pair{ElementType::float32, 1e-6}, {ElementType::float64, 1e-14}}) {
    std::vector<double> y(expected.size());
    HostNetwork{model, precision}.run({{"input", x}}, {{"output", y}});
    for (std::size_t i = 0; i < y.size(); ++i)
      CHECK_THAT(y[i], Catch::Matchers::WithinAbs(expected[i], error));
  }
  CHECK_THROWS_AS(HostNetwork(model, ElementType::int8), ArgumentError);
}

TEST_CASE("A model's layers are listed as built, and as simplified", "[host]") {
  Model model;
  const Value scaled = model.apply(Function::multiply, {model.input("x", 2), model.constant({2, 4})});
  model.output("y", model.dense(scaled, 3, {1, 2, 3, 4, 5, 6}, {1, 1, 1}, Activation::tanh));
  REQUIRE(layers(model).size() == 3);
  CHECK(layers(model).front().operation == "multiply");

  const std::vector<LayerInfo> simplified = layers(model, ElementType::float32);
  REQUIRE(simplified.size() == 2);
  const LayerInfo& dense = simplified.front();
  CHECK(dense.operation == "dense");
  CHECK(std::array{dense.input_width, dense.output_width, dense.parameters, dense.multiplications} ==
        std::array<std::size_t, 4>{2, 3, 9, 6});
  CHECK(simplified.back().operation == "tanh");
}

TEST_CASE("Elements convert between types, into enough room", "[host]") {
  const std::array reals{-1.5, 300.0, 7.0};
  std::array<std::uint8_t, 3> bytes{};
  convert_elements(elements_of(reals), writable_elements_of(bytes));
  CHECK(bytes == std::array<std::uint8_t, 3>{0, 255, 7});
  CHECK_THROWS_AS(convert_elements(elements_of(reals), writable_elements_of(bytes).slice(1, 2)),
                  ArgumentError);
}

}  // namespace lamina::test
