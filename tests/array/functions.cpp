#include "array/helpers.hpp"

namespace lamina::test {
namespace {

/// Checks many expressions of x and y with one program: each row of the input picks one of them.
template <class T, class Host>
class FunctionCheck {
 public:
  FunctionCheck(const Context& context, const std::vector<T>& x_values, const std::vector<T>& y_values)
      : x(context, x_values, x_values.size()),
        y(context, y_values, y_values.size()),
        context_(context),
        x_(x_values),
        y_(y_values) {}

  template <class... Expressions>
  void run(const std::vector<Function>& functions, double tolerance,
           const Expressions&... expressions) const {
    REQUIRE(functions.size() == sizeof...(expressions));
    std::vector<int> picks(functions.size() * x_.size());
    for (std::size_t i = 0; i < picks.size(); ++i) picks[i] = static_cast<int>(i / x_.size());
    const Array<T> results = pick<0>(Array<int>{context_, picks, x_.size()}, expressions...);
    for (std::size_t row = 0; row < functions.size(); ++row) {
      const detail::FunctionEntry& entry = detail::entry_of(functions[row]);
      const auto right = [&](std::size_t i) { return form(entry).host(x_[i], y_[i], Host{1} / 2); };
      INFO(entry.name);
      CHECK(worst_error(results.slice_rows(row, 1).to_vector(), right, 0.01) <= tolerance);
    }
  }

  Array<T> x;
  Array<T> y;

 private:
  template <int index, class First, class... Rest>
  static auto pick(const Array<int>& picks, const First& first, const Rest&... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return first;
    } else {
      return where(picks == index, first, pick<index + 1>(picks, rest...));
    }
  }

  static const detail::Form<Host>& form(const detail::FunctionEntry& entry) {
    if constexpr (std::is_integral_v<Host>) {
      return entry.on_integers;
    } else {
      return entry.on_reals;
    }
  }

  Context context_;
  std::vector<T> x_;
  std::vector<T> y_;
};

template <class T>
void check_real_functions(const Context& context, double tolerance) {
  std::vector<T> values = uniform<T>(60, -6, 6);
  values.insert(values.end(), {0, 0.5, 1.5, 2.5, T{1e-4F}, 45, -14, 11, nan_value});
  std::vector<T> others = uniform<T>(values.size(), 0.1, 2, 2);
  others[61] = 0.5;
  const FunctionCheck<T, double> check{context, values, others};
  const auto& x = check.x;
  const auto& y = check.y;
  using enum Function;
  check.run({negate, abs, sign, subtract, divide, minimum, maximum, equal, less, less_equal, is_nan, round,
             floor, ceil, reciprocal, sqrt, pow, exp, log},
            tolerance, -x, lamina::abs(x), lamina::sign(x), x - y, x / y, lamina::minimum(x, y),
            lamina::maximum(x, y), x == y, y > x, y >= x, lamina::is_nan(x), lamina::round(x),
            lamina::floor(x), lamina::ceil(x), lamina::reciprocal(x), lamina::sqrt(x), lamina::pow(x, y),
            lamina::exp(x), lamina::log(x));
  check.run({sin, cos, erf, tanh, sigmoid, relu, leaky_relu, elu, gelu, gelu_tanh, silu, hard_sigmoid,
             hard_swish, softplus, softsign, mish},
            tolerance, lamina::sin(x), lamina::cos(x), lamina::erf(x), lamina::tanh(x), lamina::sigmoid(x),
            lamina::relu(x), lamina::leaky_relu(x, y), lamina::elu(x, y), lamina::gelu(x),
            lamina::gelu_tanh(x), lamina::silu(x), lamina::hard_sigmoid(x, y, 0.5), lamina::hard_swish(x),
            lamina::softplus(x), lamina::softsign(x), lamina::mish(x));
}

}  // namespace

TEST_CASE("every function of floats matches the table") {
  check_real_functions<float>(shared_context(), 1e-5);
}

TEST_CASE("every function of doubles matches the table") {
  const Context& context = shared_context();
  if (!context.device().has_double) LAMINA_SKIP("the device has no double precision");
  check_real_functions<double>(context, 1e-13);
}

TEST_CASE("every function of integers matches the table") {
  const FunctionCheck<std::int64_t, std::int64_t> check{
      shared_context(), {7, -7, 0, 5, INT64_MIN, 3, 0}, {2, 2, 3, 0, -1, 3, 0}};
  const auto& x = check.x;
  const auto& y = check.y;
  using enum Function;
  check.run({negate, abs, sign, add, subtract, multiply, divide, minimum, maximum, equal, less, less_equal,
             logical_not, logical_and, logical_or},
            0, -x, lamina::abs(x), lamina::sign(x), x + y, x - y, x * y, x / y, lamina::minimum(x, y),
            lamina::maximum(x, y), !(x != y), x < y, x <= y, !x, x && y, x || y);
}

TEST_CASE("pow of doubles is right next to zeros, infinities and NaN") {
  const Context& context = shared_context();
  if (!context.device().has_double) LAMINA_SKIP("the device has no double precision");
  // An odd step, so that each special base falls in each lane of a vector.
  constexpr std::size_t step = 17;
  const std::vector<double> specials{0, infinity, -infinity, nan_value, 1e300, -1, 1e-300};
  std::vector<double> x = uniform<double>(16 * step * specials.size(), 0.001, 4);
  const std::vector<double> y = uniform<double>(x.size(), -1, 1, 2);
  for (std::size_t i = 0; i < x.size(); i += step) x[i] = specials[i / step % specials.size()];
  const Array<double> powers = pow(Array<double>{context, x}, Array<double>{context, y});
  CHECK(worst_error(powers.to_vector(), [&](std::size_t i) { return std::pow(x[i], y[i]); }) <= 1e-13);
}

TEST_CASE("sin and cos are right for huge arguments and their neighbours", "[oclgrind]") {
  const Context context = context_of_each_kind();
  std::vector<float> x{0.002F,         1e7F,        -0.002F,  3.14159274F, 1e30F,
                       -52'707'178.0F, 1.57079637F, infinity, nan_value,   0};
  for (const double size : {1.0, 100.0, 1e4, 1e5, 1e6}) {
    const std::vector<float> more = uniform(200, -size, size);
    x.insert(x.end(), more.begin(), more.end());
  }
  for (int turn = 1; turn < 60'000; turn += 97) x.push_back(static_cast<float>(turn * std::numbers::pi / 2));
  const Array<float> a{context, x};
  CHECK(worst_error(sin(a).to_vector(), [&](std::size_t i) { return std::sin(double{x[i]}); }) < 4e-7);
  CHECK(worst_error(cos(a).to_vector(), [&](std::size_t i) { return std::cos(double{x[i]}); }) < 4e-7);
}

}  // namespace lamina::test
