// A file's types are part of its meaning. tests/network/types.cpp runs such files on the device.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "onnx/checks.hpp"
#include "onnx/typed_files.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

using enum ElementType;
using Longs = std::vector<std::int64_t>;

Longs integers_from(const TypedChain& chain, const Longs& x) {
  const Model model = chain.load();
  Longs y(x.size() / model.input_width() * model.output_width());
  reference(model, {{"x", x}}, {{"y", y}});
  return y;
}

ElementType precision_of(const TypedChain& chain) { return chain.load().precision(); }

}  // namespace

TEST_CASE("A model's precision is the narrowest that keeps its file's types", "[host]") {
  const auto from = [](ElementType type) { return TypedChain{type, 2}; };
  // Casts alone, and moving columns, ask for nothing.
  CHECK(precision_of(from(float32).cast(float16).product(float16).cast(float32)) == float16);
  CHECK(precision_of(from(float64).cast(float32).product(float32).cast(float64)) == float32);
  CHECK(precision_of(from(float32).then("Concat", {"x"}, {integer_attribute("axis", 1)}).cast(float16)) ==
        float16);
  CHECK(precision_of(from(int64).cast(float64).cast(float16).product(float16)) == float16);
  // Nor does float between half values.
  CHECK(precision_of(from(float16).cast(float32).normalized().cast(float16).product(float16)) == float16);

  CHECK(precision_of(from(float32).then("Log").cast(float16).product(float16)) == float32);
  CHECK(precision_of(from(float16).product(float16).cast(float32).then("Exp")) == float32);
  CHECK(precision_of(from(float16).cast(float32).product(float32).cast(float16)) == float32);
  CHECK(precision_of(from(float64).then("Log").cast(float32).product(float32)) == float64);
  CHECK(precision_of(from(float32).cast(float64).then("Exp").cast(float32)) == float64);
  CHECK(precision_of(from(float32).cast(float64).with("Less", float64, {0.1})) == float64);
  CHECK(precision_of(from(float64).then("ArgMax", {}, {integer_attribute("axis", 1)})) == float64);
  CHECK(precision_of(from(float64).then("ai.onnx.ml:Scaler", {}, {reals_attribute("offset", {1e9})})) ==
        float64);
  CHECK(precision_of(from(float64)) == float64);
  CHECK(precision_of(from(int64).then("Neg")) == float32);
}

TEST_CASE("A cast to a narrower type rounds where a step depends on it", "[host]") {
  const auto narrowed = [] { return TypedChain{float64, 1}.then("Abs").cast(float32); };
  CHECK(reference(narrowed().load(), {0.1}) == Reals{0.1});
  const Model equal = narrowed().with("Equal", float32, {0.1}).load();
  CHECK(reference(equal, {0.1}) == Reals{1});
  CHECK(reference(saved_and_loaded(equal), {0.1}) == Reals{1});
  CHECK(reference(TypedChain{float32, 1}.cast(float16).then("Floor").load(), {2.9999}) == Reals{3});
  CHECK(reference(TypedChain{int32, 1}.cast(float16).cast(int32).load(), {2049}) == Reals{2048});
}

TEST_CASE("A half model is saved with its sums of squares in float", "[host]") {
  Model rms{2};
  rms.output("output",
             rms.rms_norm(rms.dense(rms.last(), 2, std::array{half{1}, half{0}, half{0}, half{1}}, {})));
  for (const Model& model : {rms, TypedChain{float16, 2}.normalized().product(float16).load()}) {
    const Model loaded = saved_and_loaded(model);
    CHECK(loaded.precision() == float16);
    CHECK(relative_error(reference(loaded, {300, 400}), reference(model, {300, 400})) < 1e-6);
    const std::vector<detail::Node>& nodes = loaded.graph().nodes();
    const auto square = std::find_if(nodes.begin(), nodes.end(), [](const detail::Node& node) {
      return is_map(node, Function::multiply);
    });
    REQUIRE(square != nodes.end());
    CHECK(square->wide);
  }
}

TEST_CASE("Integers are compared, added and raised as integers", "[host]") {
  constexpr std::int64_t big = std::int64_t{1} << 60U;
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::lowest();
  const auto three = [] { return TypedChain{int64, 3}; };
  const Longs x{big, big + 1, big + 1, 0, lowest, lowest};
  const auto index = [&](std::string_view op_type, std::int64_t last) {
    return integers_from(
        three().then(op_type, {},
                     {integer_attribute("axis", 1), integer_attribute("select_last_index", last)}),
        x);
  };
  CHECK(index("ArgMax", 0) == Longs{1, 0});
  CHECK(index("ArgMax", 1) == Longs{2, 0});
  CHECK(index("ArgMin", 0) == Longs{0, 1});
  CHECK(index("ArgMin", 1) == Longs{0, 2});
  CHECK(integers_from(three().reduce("ReduceMax"), x) == Longs{big + 1, 0});
  CHECK(integers_from(three().reduce("ReduceMin"), x) == Longs{big, lowest});
  CHECK(integers_from(three().reduce("ReduceSum"), {big, 1, 2}) == Longs{big + 3});
  CHECK(integers_from(three().then("ai.onnx.ml:Binarizer", {}, {real_attribute("threshold", 0x1p60)}),
                      {big - 1, big, big + 1}) == Longs{0, 0, 1});

  CHECK(integers_from(three().with("Pow", int64, {39}), {3, -2, 0}) ==
        Longs{4052555153018976267, -(1LL << 39U), 0});
  CHECK(integers_from(three().with("Pow", float32, {2}), {3037000499, -1, 0}) ==
        Longs{9223372030926249001, 1, 0});
  CHECK(integers_from(three().with("Pow", int64, {-3, 0, 1001}), {-1, 0, -1, 2, 5, 0}) ==
        Longs{-1, 1, -1, 0, 1, 0});
  CHECK(integers_from(three().then("Pow", {"x"}), {15, -1, 0}) == Longs{437893890380859375, -1, 1});
}

TEST_CASE("A LabelEncoder finds each key in a logarithmic number of steps", "[host]") {
  const std::int64_t count = GENERATE(1, 2, 7, 5000);
  Longs keys;
  Longs values;
  for (std::int64_t i = 0; i < count; ++i) {
    keys.push_back((std::int64_t{1} << 60U) + i * 7919 % 5003 * 2);
    values.push_back(i);
  }
  const TypedChain encoder = TypedChain{int64, 1}.then(
      "ai.onnx.ml:LabelEncoder", {},
      {integers_attribute("keys_int64s", keys), integers_attribute("values_int64s", values)});
  CHECK(integers_from(encoder, keys) == values);
  CHECK(integers_from(encoder, {0, keys.back() + 1, keys.front() * 2}) == Longs{-1, -1, -1});
  const Model model = encoder.load();
  std::size_t columns = 0;
  for (const detail::Node& node : model.graph().nodes()) columns += node.width;
  CHECK(columns < 120);
}

TEST_CASE("Of a LabelEncoder's equal keys the last counts, and NaN is a key", "[host]") {
  const auto encoded = [](const std::vector<float>& keys) {
    return reference(
        TypedChain{float32, 2}
            .then("ai.onnx.ml:LabelEncoder", {},
                  {reals_attribute("keys_floats", keys), integers_attribute("values_int64s", {1, 2, 3, 4})})
            .load(),
        {2.5, NAN, -INFINITY, 0});
  };
  CHECK(encoded({2.5, NAN, -INFINITY, 2.5}) == Reals{4, 2, 3, -1});
  CHECK(encoded({NAN, NAN, NAN, NAN}) == Reals{-1, 4, -1, -1});
}

}  // namespace lamina::test
