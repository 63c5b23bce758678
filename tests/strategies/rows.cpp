// The strategies for stages without a dense layer.
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "support/kernels.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// One output for each operation on runs of `span` columns, side by side.
Model every_run_operation(std::size_t width, std::size_t span) {
  detail::Graph graph;
  const detail::ValueId x = graph.input({"input", width});
  std::vector<detail::ValueId> parts{graph.softmax(x, span), graph.softmax(x, span, true),
                                     graph.layer_norm(x, span, 1e-5), graph.layer_norm(x, span, 1e-6, false)};
  for (const Reduction reduction :
       {Reduction::sum, Reduction::mean, Reduction::minimum, Reduction::maximum}) {
    parts.push_back(graph.reduce(reduction, x, span));
  }
  parts.push_back(graph.map(Function::to_real, {graph.reduce(Reduction::argmax, x, span)}));
  graph.output({"output"}, graph.concat(parts));
  return {graph, ElementType::float32};
}

}  // namespace

TEST_CASE("reductions, softmax and layer norm are right alone and in a team", "[oclgrind]") {
  const Model model = every_run_operation(38, 19);
  for (const std::string strategy : {"row_reduce:8/8", "row_reduce:1/1"}) {
    INFO(strategy);
    Network<float> net{shared_context(), model, {.rows = 3, .strategy = strategy}};
    CHECK(error_on_random_rows(net, model, 3) <= tolerance<float>);
  }
}

TEST_CASE("every team size computes a softmax", "[oclgrind]") {
  Model model{301};
  model.output("output", model.apply(Activation::softmax, model.last()));
  for (const std::string& kernel : kernels_for<float>(model, 5)) {
    INFO(kernel);
    Network<float> net{shared_context(), model, {.rows = 5, .strategy = kernel}};
    CHECK(uses(net.plan(5), kernel));
    CHECK(error_on_random_rows(net, model, 5) <= tolerance<float>);
  }
}

TEST_CASE("argmax is the first of equal values, or the first NaN") {
  Model model;
  model.output("index", model.reduce(Reduction::argmax, model.input("x", 40)));
  std::vector<float> x(80, -std::numeric_limits<float>::infinity());
  x[11] = x[29] = x[40] = 3;
  x[40 + 17] = x[40 + 33] = std::numeric_limits<float>::quiet_NaN();
  for (const std::string strategy : {"row_reduce:8/8", "row_reduce:64/1"}) {
    std::vector<std::int64_t> index(2);
    Network<float>{shared_context(), model, {.rows = 2, .strategy = strategy}}.run(x, index);
    CHECK(index == std::vector<std::int64_t>{11, 17});
  }
}

TEST_CASE("every pointwise shape selects, joins and looks up columns", "[oclgrind]") {
  Model model{21};
  const Value x = model.last();
  const Value index = model.apply(Function::less, {model.slice(x, 2, 2), model.constant({0})});
  const Value scaled =
      model.apply(Function::multiply, {model.select(x, {20, 3, 3, 7}), model.slice(x, 5, 1)});
  model.output("output", model.concat({scaled, model.lookup(index, {1, 2, 3, 4, 5, 6}, 3),
                                       model.apply(Function::sin, {x})}));
  for (const std::string& kernel : kernels_for<float>(model, 9)) {
    INFO(kernel);
    Network<float> net{shared_context(), model, {.rows = 9, .strategy = kernel}};
    CHECK(net.plan(9).launches() == 1);
    CHECK(error_on_random_rows(net, model, 9) <= tolerance<float>);
  }
}

TEST_CASE("an expression too large for one kernel is cut into several") {
  Model model{3};
  std::vector<Value> parts{model.last()};
  for (int i = 0; i < 30; ++i) parts.push_back(model.apply(Function::add, {parts.back(), parts.back()}));
  Value deep = model.concat(parts);
  const Function other =
      is_simulated() ? Function::negate : Function::sin;  // Mesa takes minutes over the sines.
  for (int i = 0; i < 200; ++i) deep = model.apply(i % 2 == 0 ? Function::softsign : other, {deep});
  model.output("output", deep);
  Network<float> net{shared_context(), model};
  CHECK(error_on_random_rows(net, model, 2) <= tolerance<float>);
}
