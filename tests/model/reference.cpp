// The reference is the judge of every kernel, so it is checked against numbers from elsewhere.
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "support/catch.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {
namespace {

template <class T>
std::vector<T> applied(Function function, const std::vector<T>& x, const std::vector<T>& y = {},
                       const std::vector<T>& z = {}) {
  Model model;
  std::vector<Value> operands{model.input("x", x.size(), detail::element_type_of<T>())};
  if (!y.empty()) operands.push_back(model.constant(y));
  if (!z.empty()) operands.push_back(model.constant(z));
  model.output("y", model.apply(function, operands));
  std::vector<T> result(x.size());
  reference(model, {{"x", x}}, {{"y", result}});
  return result;
}

double applied_to(Function function, double x) { return applied<double>(function, {x})[0]; }

/// What `build` makes of one row.
template <class Build>
std::vector<double> built(const std::vector<double>& row, const Build& build) {
  Model model;
  model.output("y", build(model, model.input("x", row.size())));
  return reference(model, row);
}

}  // namespace

TEST_CASE("Each function of reals has its known values", "[host]") {
  using enum Function;
  // At x = -0.5 and x = 2.5, with y = 2 and z = 1.25. From Python's math module.
  const std::map<Function, std::vector<double>> expected{
      {identity, {-0.5, 2.5}},
      {negate, {0.5, -2.5}},
      {abs, {0.5, 2.5}},
      {sign, {-1, 1}},
      {add, {1.5, 4.5}},
      {subtract, {-2.5, 0.5}},
      {multiply, {-1, 5}},
      {divide, {-0.25, 1.25}},
      {minimum, {-0.5, 2}},
      {maximum, {2, 2.5}},
      {equal, {0, 0}},
      {less, {1, 0}},
      {less_equal, {1, 0}},
      {to_integer, {0, 2}},
      {is_nan, {0, 0}},
      {round, {0, 2}},
      {floor, {-1, 2}},
      {ceil, {0, 3}},
      {reciprocal, {-2, 0.4}},
      {sqrt, {NAN, 1.58113883008419}},
      {pow, {0.25, 6.25}},
      {exp, {0.6065306597126334, 12.18249396070347}},
      {log, {NAN, 0.9162907318741551}},
      {sin, {-0.479425538604203, 0.5984721441039565}},
      {cos, {0.8775825618903728, -0.8011436155469337}},
      {erf, {-0.5204998778130465, 0.999593047982555}},
      {tanh, {-0.4621171572600097, 0.9866142981514303}},
      {sigmoid, {0.3775406687981454, 0.9241418199787566}},
      {relu, {0, 2.5}},
      {leaky_relu, {-1, 2.5}},
      {elu, {-0.7869386805747332, 2.5}},
      {gelu, {-0.1542687693629934, 2.48447583668556}},
      {gelu_tanh, {-0.1542859901748561, 2.484915733910001}},
      {silu, {-0.1887703343990727, 2.310354549946891}},
      {hard_sigmoid, {0.25, 1}},
      {hard_swish, {-0.2083333333333333, 2.291666666666667}},
      {softplus, {0.4740769841801067, 2.57888973429255}},
      {softsign, {-0.3333333333333333, 0.7142857142857143}},
      {mish, {-0.22074377465173, 2.471392304557881}},
      {round_to_half, {-0.5, 2.5}},
      {round_to_float, {-0.5, 2.5}},
      {atan, {-0.4636476090008061, 1.190289949682532}},
      {asinh, {-0.4812118250596035, 1.647231146371096}},
      {fmod, {-0.5, 0.5}},
  };
  for (const detail::FunctionEntry& entry : detail::function_table) {
    if (entry.on_reals.host == nullptr || entry.function == where) continue;
    CAPTURE(entry.name);
    const auto operand = [&](std::size_t index, double value) {
      return std::vector<double>(index < entry.arity ? 1 : 0, value);
    };
    const std::vector<double> got =
        applied<double>(entry.function, {-0.5, 2.5}, operand(1, 2), operand(2, 1.25));
    CHECK(relative_difference(got, expected.at(entry.function)) < 1e-14);
  }
}

TEST_CASE("Each function of integers has its known values, and wraps around", "[host]") {
  using enum Function;
  using Whole = std::vector<std::int64_t>;
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::lowest();
  const Whole x{-7, 0, 5, lowest};
  const Whole y{2, 0, 0, -1};
  CHECK(applied(identity, x) == x);
  CHECK(applied(negate, x) == Whole{7, 0, -5, lowest});
  CHECK(applied(abs, x) == Whole{7, 0, 5, lowest});
  CHECK(applied(sign, x) == Whole{-1, 0, 1, -1});
  CHECK(applied(logical_not, x) == Whole{0, 1, 0, 0});
  CHECK(applied(to_real, x) == x);
  CHECK(applied(add, x, y) == Whole{-5, 0, 5, -(lowest + 1)});
  CHECK(applied(subtract, x, y) == Whole{-9, 0, 5, lowest + 1});
  CHECK(applied(multiply, x, y) == Whole{-14, 0, 0, lowest});
  CHECK(applied(divide, x, y) == Whole{-3, 0, 0, lowest});
  CHECK(applied(minimum, x, y) == Whole{-7, 0, 0, lowest});
  CHECK(applied(maximum, x, y) == Whole{2, 0, 5, -1});
  CHECK(applied(equal, x, y) == Whole{0, 1, 0, 0});
  CHECK(applied(less, x, y) == Whole{1, 0, 0, 1});
  CHECK(applied(less_equal, x, y) == Whole{1, 1, 0, 1});
  CHECK(applied(logical_and, x, y) == Whole{1, 0, 0, 1});
  CHECK(applied(logical_or, x, y) == Whole{1, 0, 1, 1});
  CHECK(applied(Function::bit_and, x, y) == Whole{0, 0, 0, lowest});
  CHECK(applied(Function::bit_or, x, y) == Whole{-5, 0, 5, -1});
  CHECK(applied(Function::bit_xor, x, y) == Whole{-5, 0, 5, -(lowest + 1)});
  CHECK(applied(where, x, y, {9}) == Whole{2, 9, 0, -1});
}

TEST_CASE("NaN passes through every function that gives a real", "[host]") {
  for (const detail::FunctionEntry& entry : detail::function_table) {
    if (entry.on_reals.host == nullptr || entry.result == detail::ResultKind::integer ||
        entry.function == Function::where)
      continue;
    CAPTURE(entry.name);
    CHECK(std::isnan(entry.on_reals.host(NAN, 2, 3)));
  }
  CHECK(std::isnan(applied<double>(Function::minimum, {1}, {NAN})[0]));
  CHECK(std::isnan(applied<double>(Function::maximum, {1}, {NAN})[0]));
}

TEST_CASE("Nothing overflows or cancels inside a function", "[host]") {
  using Catch::Matchers::WithinRel;
  CHECK(applied_to(Function::sigmoid, 1000) == 1);
  CHECK(applied_to(Function::sigmoid, -1000) == 0);
  CHECK(applied_to(Function::softplus, 1000) == 1000);
  CHECK(applied_to(Function::mish, 1000) == 1000);
  CHECK(applied_to(Function::gelu_tanh, -1000) == 0);
  CHECK_THAT(applied_to(Function::gelu, -10), WithinRel(-7.619853024160527e-23, 1e-12));
  CHECK_THAT(applied_to(Function::softplus, -50), WithinRel(std::exp(-50.0), 1e-14));
}

TEST_CASE("Reductions take the first of equals, and NaN before any number", "[host]") {
  const auto reduced = [](Reduction reduction, const std::vector<double>& row) {
    return built(row, [&](Model& model, Value x) { return model.reduce(reduction, x); })[0];
  };
  const std::vector<double> row{1, 6, -1, 6};
  CHECK(reduced(Reduction::sum, row) == 12);
  CHECK(reduced(Reduction::mean, row) == 3);
  CHECK(reduced(Reduction::minimum, row) == -1);
  CHECK(reduced(Reduction::maximum, row) == 6);
  CHECK(reduced(Reduction::argmax, row) == 1);
  CHECK(reduced(Reduction::argmax, {9, NAN, NAN}) == 1);
  CHECK(std::isnan(reduced(Reduction::minimum, {1, NAN, 0})));
}

TEST_CASE("Softmax and the norms have their known values", "[host]") {
  const auto activated = [](Activation activation, const std::vector<double>& row) {
    return built(row, [&](Model& model, Value x) { return model.apply(activation, x); });
  };
  CHECK(activated(Activation::softmax, {1000, 1000, -HUGE_VAL}) == std::vector<double>{0.5, 0.5, 0});
  CHECK(activated(Activation::log_softmax, {1000, 0}) == std::vector<double>{0, -1000});
  const auto layer_norm = [](Model& model, Value x) {
    return model.layer_norm(x, {2, 4}, {10, 20}, /*epsilon=*/3);
  };
  CHECK(built({1e9 - 1, 1e9 + 1}, layer_norm) == std::vector<double>{9, 22});
  const auto rms_norm = [](Model& model, Value x) { return model.rms_norm(x, {5, 10}, /*epsilon=*/0); };
  CHECK(relative_difference(built({1, 7}, rms_norm), {1, 14}) < 1e-15);
}

TEST_CASE("Columns are selected, and table entries looked up from either end", "[host]") {
  CHECK(built({1, 2, 3}, [](Model& model, Value x) {
          return model.select(x, {2, 2, 0});
        }) == std::vector<double>{3, 3, 1});
  CHECK(built({1, 2, 3}, [](Model& model, Value x) { return model.slice(x, 1, 2); }) ==
        std::vector<double>{2, 3});
  const auto embed = [](Model& model, Value x) {
    return model.lookup(model.apply(Function::to_integer, {x}), {1, 2, 3, 4}, 2);
  };
  CHECK(built({1, -2}, embed) == std::vector<double>{3, 4, 1, 2});
  CHECK_THROWS_WITH(built({-3}, embed), Catch::Matchers::ContainsSubstring("row 0: the index -3"));
}

}  // namespace lamina::test
