// What a narrow type, or a rewrite, could silently get wrong.
#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "helpers.hpp"
#include "onnx/typed_files.hpp"

namespace lamina::test {
namespace {

using enum ElementType;
using Doubles = std::vector<double>;

/// The rows, repeated until they are a batch.
Doubles repeated(const Doubles& rows) {
  Doubles batch;
  for (int i = 0; i < 16; ++i) batch.insert(batch.end(), rows.begin(), rows.end());
  return batch;
}

template <class T>
void check_batch(const Model& model, const Doubles& x, const Doubles& expected) {
  Network<T> net{shared_context(), model, {.rows = 64, .strategy = "row_reduce"}};
  const Doubles got = net.run(repeated(x));
  REQUIRE(got.size() == 16 * expected.size());
  for (std::size_t i = 0; i < got.size(); ++i)
    REQUIRE_THAT(got[i], Catch::Matchers::WithinRel(expected[i % expected.size()], tolerance<T>));
}

TEST_CASE("a model's own precision keeps the types of its file") {
  const Model scaled = TypedChain{float32, 2}
                           .with("Div", float32, {1e4})
                           .cast(float16)
                           .product(float16)
                           .cast(float32)
                           .with("Mul", float32, {5e4})
                           .load();
  REQUIRE(scaled.precision() == float32);
  check_batch<float>(scaled, {2e4, 8e4}, {1e5, 4e5});

  if (!device_has<double>()) return;
  const Model centred = TypedChain{float64, 2}
                            .with("Sub", float64, {1.6e9})
                            .with("Div", float64, {20})
                            .cast(float32)
                            .product(float32)
                            .load();
  REQUIRE(centred.precision() == float64);
  check_batch<double>(centred, {1.6e9 + 5, 1.6e9 - 30}, {0.25, -1.5});
}

TEST_CASE("a half network keeps squares, sums and a file's floats out of half", "[oclgrind]") {
  const Doubles x{600, -800, 0x3p-16, 0x4p-16, 48000, 64000};
  const Doubles unit{0.6, -0.8, 0.6, 0.8, 0.6, 0.8};
  check_batch<half>(TypedChain{float32, 2}.product(float32).then("LpNormalization").load(), x, unit);

  // Only the file's types say that this norm's operand is large.
  const Model in_float = TypedChain{float16, 2}
                             .product(float16)
                             .cast(float32)
                             .with("Mul", float32, {1e6})
                             .normalized()
                             .cast(float16)
                             .product(float16)
                             .load();
  REQUIRE(in_float.precision() == float16);
  check_batch<half>(in_float, x, unit);
}

TEST_CASE("a half network's statistics are right wherever they fit in half") {
  Model model{32};
  const Value x = model.last();
  const auto square = [&](Value value) { return model.apply(Function::multiply, {value, value}); };
  const Value offset = model.apply(Function::subtract, {x, model.reduce(Reduction::mean, x)});
  const Value deviation = model.apply(Function::sqrt, {model.reduce(Reduction::mean, square(offset))});
  const Value share = model.apply(Function::divide, {model.reduce(Reduction::sum, x), model.constant({8})});
  model.output("output", model.concat({deviation, model.dense(share, 1, {1}, {})}));
  Doubles row(32, 9000);
  std::fill_n(row.begin(), 16, 11000);
  check_batch<half>(model, row, {1000, 40000});

  check_batch<half>(TypedChain{float32, 4}.reduce("ReduceProd").load(), {512, 0x1p-13, 256, 0x1p-13},
                    {0x1p-9});
}

TEST_CASE("a half network compares integers as integers") {
  const Model model = TypedChain{int64, 2}.then("ArgMax", {}, {integer_attribute("axis", 1)}).load();
  check_batch<half>(model, {0x1p40, 0x1p40 + 1, 4096, 4097, 4097, 4096}, {1, 1, 0});
}

TEST_CASE("no result moves across a step", "[oclgrind]") {
  constexpr std::size_t width = 49;
  std::vector<float> divisors(width);
  std::iota(divisors.begin(), divisors.end(), 20.0F);
  Model model{1};
  const Value x = model.last();
  // Each is x again, by arithmetic that is exact.
  const Value multiples = model.dense(x, width, divisors, {});
  const Value quotients = model.apply(Function::divide, {multiples, model.constant(divisors)});
  const Value roots = model.apply(Function::sqrt, {model.apply(Function::multiply, {x, x})});
  const Value all = model.concat({quotients, roots, model.reduce(Reduction::mean, quotients)});
  const Value equal = model.apply(Function::to_real, {model.apply(Function::equal, {all, x})});
  model.output("output", model.concat({model.apply(Function::floor, {all}), equal}));

  Doubles rows(is_simulated() ? 3 : 200);
  std::iota(rows.begin(), rows.end(), 1.0);
  Network<float> net{shared_context(), model, {.rows = rows.size()}};
  CHECK(net.run(rows) == reference(model, rows));
}

}  // namespace
}  // namespace lamina::test
