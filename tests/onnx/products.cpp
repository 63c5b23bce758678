// Layers over tokens, and stacks of weights.
#include <cstddef>
#include <vector>

#include <lamina/layers.hpp>

#include "onnx/checks.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

using onnx::Shape;

std::size_t products_in(const Model& model) {
  std::size_t count = 0;
  for (const LayerInfo& layer : layers(model)) count += layer.multiplications > 0 ? 1 : 0;
  return count;
}

/// NumPy's matmul of one row, for two shapes of rank 4.
Reals broadcast_product(const Reals& x, const Shape& left, const Reals& w, const Shape& right) {
  Reals y;
  for (std::size_t a = 0; a < detail::larger(left[0], right[0]); ++a) {
    for (std::size_t b = 0; b < detail::larger(left[1], right[1]); ++b) {
      const double* rows = &x[(a % left[0] * left[1] + b % left[1]) * left[2] * left[3]];
      const double* matrix = &w[(a % right[0] * right[1] + b % right[1]) * right[2] * right[3]];
      for (std::size_t i = 0; i < left[2] * right[3]; ++i) {
        double& sum = y.emplace_back();
        for (std::size_t k = 0; k < left[3]; ++k)
          sum += rows[i / right[3] * left[3] + k] * matrix[k * right[3] + i % right[3]];
      }
    }
  }
  return y;
}

}  // namespace

TEST_CASE("MatMul by a stack of weights is one layer, however the two broadcast", "[host]") {
  for (unsigned ones = 0; ones < 16; ++ones) {
    const auto length = [&](unsigned bit, std::size_t full) { return (ones >> bit & 1U) != 0 ? 1 : full; };
    const Shape left{length(0, 2), length(1, 3), 4, 5};
    const Shape right{length(2, 2), length(3, 3), 5, 2};
    INFO(onnx::shape_text(left) << " times " << onnx::shape_text(right));
    const Reals x = sample_numbers(onnx::product(left));
    const Numbers w = random_values(onnx::product(right), 1);
    onnx::Integers lengths{left.begin(), left.end()};
    lengths.insert(lengths.begin(), batch);
    const Model model = x_to_y(lengths).reals("w", right, w).node("MatMul", {"x", "w"}, {"y"}).load();
    CHECK(products_in(model) == 1);
    CHECK(relative_error(reference(model, x), broadcast_product(x, left, w.to_vector(), right)) < 1e-12);
  }
}

TEST_CASE("a layer over tokens takes in its bias, but not what differs between the tokens", "[host]") {
  const auto simplified_layers = [](const Shape& addend) {
    const Model model = x_to_y({batch, 3000, 2})
                            .reals("w", {2, 3}, random_values(6, 1))
                            .reals("b", addend, random_values(onnx::product(addend), 2))
                            .node("MatMul", {"x", "w"}, {"sums"})
                            .node("Add", {"sums", "b"}, {"y"})
                            .load();
    return layers(model, ElementType::float32).size();
  };
  CHECK(simplified_layers({3}) == 1);
  CHECK(simplified_layers({3000, 3}) == 2);
}

TEST_CASE("a saved product loads as one layer with the same answers", "[host]") {
  for (const Product& shape : {Product{4, 3, 5}, Product{6, 2, 4, 3}, Product{4, 3, 1, 0, 5},
                               Product{4, 3, 2, 4, 3, 8}, Product{4, 3, 2, 1, 3, 2}}) {
    Model model{shape.input_width()};
    model.output("output", random_product(model, model.last(), shape, Activation::softmax, 1));
    const Model loaded = saved_and_loaded(model);
    const Reals x = sample_numbers(3 * shape.input_width());
    CHECK(products_in(loaded) == 1);
    CHECK(relative_error(reference(loaded, x), reference(model, x)) < saved_tolerance);
  }
}

}  // namespace lamina::test
