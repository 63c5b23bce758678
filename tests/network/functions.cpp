// Every scalar function on the device against its host form, in scalar and in vector shape.
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "helpers.hpp"
#include "support/environment.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {
namespace {

using detail::FunctionEntry;

/// The most lanes that a vector has.
constexpr std::size_t lanes = 16;
constexpr double infinity = std::numeric_limits<double>::infinity();

// Each line fills one vector. The first puts small angles beside huge ones.
// clang-format off
const std::vector<double> probes{
    0.002, 1e7, 0.002, infinity, -0.002, -infinity, 0.002, not_a_number, 1e-4, -1e-4, 0, 1e-20, -1e-20, 1e30, -1e30, 1,
    45, -45, 89, -89, 11, -14, 100, -100, 20, -20, 9, -9, 8.5, 1000, -1000, 70000,
    0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 0.24, -0.24, -0.26, 0.03, -0.03, 3.3, -3.3, 5.7, -5.7, -1};
// clang-format on

/// Several functions in one kernel, since each kernel is slow to build. Each has an input and `lanes` columns
/// of its own. In the other columns its input is 1, and its result is multiplied by 0.
Model side_by_side(std::span<const FunctionEntry> entries) {
  const std::size_t width = entries.size() * lanes;
  Model model;
  const std::array parameters{model.constant({0.25}), model.constant({0.5})};
  std::vector<Value> sums;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::vector<Value> operands{model.input(std::string{entries[i].name}, width)};
    for (std::size_t j = 1; j < entries[i].arity; ++j) operands.push_back(parameters[j - 1]);
    std::vector<float> gate(width);
    std::fill_n(&gate[i * lanes], lanes, 1.0F);
    const Value own =
        model.apply(Function::multiply, {model.apply(entries[i].function, operands), model.constant(gate)});
    sums.push_back(sums.empty() ? own : model.apply(Function::add, {sums.back(), own}));
  }
  return model.output("output", sums.back());
}

std::size_t place_of_probe(std::size_t probe, std::size_t function, std::size_t functions) {
  return (probe / lanes * functions + function) * lanes + probe % lanes;
}

/// `absolute` allows for results that are flushed to zero, or in fast mode for cancellation near zero.
template <class T>
bool is_close(double got, double exact, double relative, double absolute) {
  const auto expected = static_cast<double>(static_cast<T>(exact));
  if (!std::isfinite(expected)) return got == expected || (std::isnan(got) && std::isnan(expected));
  return std::abs(got - expected) <= relative * std::abs(expected) + absolute;
}

template <class T>
void check_side_by_side(std::span<const FunctionEntry> entries, const std::string& kernel, bool fast) {
  const Model model = side_by_side(entries);
  const std::size_t rows = probes.size() / lanes;
  Table inputs;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::vector<double>& x = inputs[std::string{entries[i].name}];
    x.assign(probes.size() * entries.size(), 1);
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
      x[place_of_probe(probe, i, entries.size())] = static_cast<T>(probes[probe]);
    }
  }
  Network<T> net{shared_context(), model, {.rows = rows, .fast = fast, .strategy = kernel}};
  REQUIRE(net.plan(rows).steps.size() == 1);
  REQUIRE(uses(net.plan(rows), kernel));
  const Table got = answers(model, inputs, [&](const auto& from, const auto& to) { net.run(from, to); });
  const double relative = fast ? fast_tolerance : tolerance<T>;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
      const double y = got.at("output")[place_of_probe(probe, i, entries.size())];
      const double exact = entries[i].on_reals.host(static_cast<T>(probes[probe]), 0.25, 0.5);
      INFO(entries[i].name << '(' << probes[probe] << ") = " << y << ", not " << exact << ", in " << kernel);
      // Half of the way to underflow, a Gaussian's tail has lost digits to the rounding of its argument.
      CHECK(is_close<T>(y, exact, relative, fast ? 1e-6 : std::sqrt(std::numeric_limits<T>::min())));
    }
  }
}

template <class T>
void check_functions_of_reals(bool fast = false) {
  std::vector<FunctionEntry> entries;
  for (const FunctionEntry& entry : detail::function_table) {
    const bool gives_reals = entry.on_reals.host != nullptr && entry.result == detail::ResultKind::same;
    if (gives_reals && entry.function != Function::where) entries.push_back(entry);
  }
  const std::size_t half_of_them = (entries.size() + 1) / 2;
  for (const std::string kernel : {"pointwise:1", "pointwise:64"}) {
    check_side_by_side<T>(std::span(entries).first(half_of_them), kernel, fast);
    check_side_by_side<T>(std::span(entries).subspan(half_of_them), kernel, fast);
  }
}

TEST_CASE("every function of floats is right, as a vector and as a scalar") {
  check_functions_of_reals<float>();
}

TEST_CASE("every function of doubles is right, as a vector and as a scalar") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  check_functions_of_reals<double>();
}

TEST_CASE("every function is right in fast mode, to that mode's accuracy") {
  if (!is_real_gpu() && !get_env("LAMINA_TEST_ROUNDS"))
    LAMINA_SKIP("it runs on GPUs, or with LAMINA_TEST_ROUNDS");
  check_functions_of_reals<float>(/*fast=*/true);
}

/// Every function that takes or gives integers, which has no vector shape, by the kind of its result.
Model model_of_integer_functions() {
  Model model;
  const std::array integers{model.input("i", 1, ElementType::int64), model.input("j", 1, ElementType::int64)};
  const std::array reals{model.input("x", 1), model.input("y", 1)};
  std::vector<Value> results;
  for (const FunctionEntry& entry : detail::function_table) {
    const auto apply_to = [&](const std::array<Value, 2>& pair) {
      std::vector<Value> operands{pair[0], pair[1], pair[0]};
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(entry.arity), operands.end());
      results.push_back(model.apply(entry.function, operands));
    };
    if (entry.on_integers.host != nullptr && entry.result != detail::ResultKind::real) apply_to(integers);
    if (entry.on_reals.host != nullptr && entry.result == detail::ResultKind::integer) apply_to(reals);
  }
  const Value chosen = model.apply(Function::where, {integers[1], reals[0], reals[1]});
  model.output("integers", model.concat(results));
  return model.output("reals", model.concat({model.apply(Function::to_real, {integers[0]}), chosen}));
}

TEST_CASE("every function that takes or gives integers is exact", "[oclgrind]") {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::vector<std::int64_t> i{7, -7, 0, 5, Limits::max(), Limits::min(), Limits::min(), 1LL << 40U};
  const std::vector<std::int64_t> j{2, 2, -3, 0, 2, -1, 1, 1LL << 40U};
  const std::vector<float> x{2.9F, -2.9F, 0, not_a_number, 1e30F, -1e30F, INFINITY, 1};
  const std::vector<float> y{2.9F, 1, -0.0F, 1, not_a_number, 0, INFINITY, 0.5};
  const Model model = model_of_integer_functions();
  std::vector<std::int64_t> integers(i.size() * model.outputs().front().width);
  std::vector<float> reals(i.size() * 2);
  std::vector<std::int64_t> right_integers = integers;
  std::vector<float> right_reals = reals;
  const std::initializer_list<Input> inputs{{"i", i}, {"j", j}, {"x", x}, {"y", y}};
  Network<float> net{shared_context(), model, {.rows = i.size()}};
  net.run(inputs, {{"integers", integers}, {"reals", reals}});
  reference(model, inputs, {{"integers", right_integers}, {"reals", right_reals}});
  CHECK(integers == right_integers);
  CHECK(relative_difference({reals.begin(), reals.end()}, {right_reals.begin(), right_reals.end()}) == 0);
}

}  // namespace
}  // namespace lamina::test
