// Faults that users have met in similar libraries.
#include <clocale>
#include <cmath>
#include <locale>
#include <span>
#include <string>
#include <vector>

#include "helpers.hpp"

namespace lamina::test {
namespace {

using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

TEST_CASE("sizes that are not whole tiles are right, and nothing is written past the output") {
  const auto check = [](const std::vector<std::size_t>& widths, std::size_t rows) {
    const Model model = random_chain(widths, Activation::sigmoid);
    const std::vector<float> x = random_values(rows * widths.front(), 1);
    std::vector<float> memory(rows * widths.back() + 64, not_a_number);
    const std::span y = std::span(memory).first(rows * widths.back());
    Network<float>{shared_context(), model, {.rows = rows}}.run(x, y);
    CHECK(relative_error(y, reference(model, x)) <= tolerance<float>);
    CHECK(is_all_nan(std::span(memory).last(64)));
  };
  check({64, 500}, 16);
  for (const std::size_t rows : {1U, 0U}) check({1, 29, 253, 1}, rows);
}

TEST_CASE("nothing overflows or cancels inside a function", "[oclgrind]") {
  Model model{7};
  std::vector<Value> parts;
  using enum Activation;
  for (const Activation activation : {tanh, tanh, sigmoid, sigmoid, gelu, gelu, softplus}) {
    parts.push_back(model.apply(activation, model.slice(model.last(), parts.size(), 1)));
  }
  model.output("output", model.concat(parts));
  const std::vector<float> y =
      Network<float>{shared_context(), model}.run({45, 1e-4F, 89, -89, 11, -14, 100});
  CHECK(y[0] == 1);
  CHECK_THAT(y[1], WithinRel(1e-4F, 3e-7F));
  CHECK(y[2] == 1);
  CHECK_THAT(y[3], WithinAbs(0, 1e-37));
  CHECK(y[4] == 11);
  CHECK_THAT(y[5], WithinAbs(0, 1e-37));
  CHECK(y[6] == 100);
}

TEST_CASE("softmax and log-softmax take large arguments", "[oclgrind]") {
  Model model{2};
  const Value x = model.last();
  model.output("output",
               model.concat({model.apply(Activation::softmax, x), model.apply(Activation::log_softmax, x)}));
  Network<float> net{shared_context(), model};
  const double log_half = std::log(0.5);
  CHECK(relative_error(net.run({1000, 1000}), std::vector{0.5, 0.5, log_half, log_half}) <= 1e-6);
  CHECK(net.run({1000, -1000}) == std::vector<float>{1, 0, 0, -2000});
}

TEMPLATE_TEST_CASE("ReLU passes NaN on, in its row alone, and leaves none behind", "[oclgrind]", float,
                   half) {
  Network<TestType> net{shared_context(), plain_model()};
  std::vector<float> x = plain_rows(4);
  const std::vector<float> clean = net.run(x);
  x[3 * plain_width] = not_a_number;
  const std::vector<float> y = net.run(x);
  CHECK(is_all_nan(std::span(y).last(plain_width)));
  CHECK(std::equal(y.begin(), y.end() - plain_width, clean.begin()));

  for (const std::size_t rows : {4U, 1U}) {
    std::vector<float> stale(rows * plain_width, not_a_number);
    CHECK(is_all_nan(net.run(stale)));
    stale.resize((rows == 1 ? 1 : rows - 1) * plain_width);
    const std::span fewer = std::span(x).first(stale.size());
    net.run(fewer, stale);
    CHECK(relative_error(stale, reference(plain_model(), fewer)) <= tolerance<TestType>);
  }
}

TEST_CASE("half adds in float") {
  // In half, the sum of ones would stop at 2048, and the sum of hundreds would overflow.
  Model model{4096 + 1024};
  const Value ones = model.slice(model.last(), 0, 4096);
  const Value hundreds = model.slice(model.last(), 4096, 1024);
  model.output("output",
               model.concat({model.reduce(Reduction::sum, ones), model.reduce(Reduction::mean, hundreds),
                             model.dense(ones, 1, std::vector<float>(4096, 1), {})}));
  std::vector<float> x(4096, 1);
  x.resize(model.input_width(), 100);
  CHECK(Network<half>{shared_context(), model}.run(x) == std::vector<float>{4096, 100, 4096});
}

/// Makes the C and C++ locales German, which writes 1.024 and 0,25.
class GermanLocale {
 public:
  GermanLocale() : previous_(std::locale::global(std::locale{name})) {}
  GermanLocale(const GermanLocale&) = delete;
  GermanLocale& operator=(const GermanLocale&) = delete;
  ~GermanLocale() { std::locale::global(previous_); }

  static bool is_installed() {
    const bool found = std::setlocale(LC_ALL, name) != nullptr;
    std::setlocale(LC_ALL, "C");
    return found;
  }

 private:
  static constexpr const char* name = "de_DE.UTF-8";
  std::locale previous_;
};

TEST_CASE("the user's locale changes no kernel and no message") {
  if (!GermanLocale::is_installed()) LAMINA_SKIP("the locale de_DE.UTF-8 is not installed");
  Model model{1024};
  const Value sums = random_dense(model, model.last(), 1024, Activation::identity, 1);
  model.output("output", model.apply(Function::leaky_relu, {sums, model.constant({0.25})}));
  const std::vector<float> x = random_values(1024, 2);
  std::vector<float> y;
  {
    const GermanLocale german;
    Network<float> net{shared_context(), model};
    y = net.run(x);
    CHECK_ERROR(net.run({1, 2}), ArgumentError, "a row has 1024;");
  }
  CHECK(relative_error(y, reference(model, x)) <= tolerance<float>);
  const std::size_t programs = detail::device_of(shared_context())->programs.compiled();
  CHECK(Network<float>{shared_context(), model}.run(x) == y);
  CHECK(detail::device_of(shared_context())->programs.compiled() == programs);
}

}  // namespace
}  // namespace lamina::test
