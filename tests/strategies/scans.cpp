// Recurrences: their kernel, and how they are found in a graph.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <lamina/model/plain_layers.hpp>
#include <lamina/model/repeats.hpp>

#include "forcing.hpp"
#include "profiles.hpp"
#include "support/errors.hpp"
#include "support/recurrent_models.hpp"

using namespace lamina;
using namespace lamina::test;
using Catch::Matchers::ContainsSubstring;

namespace {

template <class T>
void check_scan(const Model& model, std::size_t rows, const std::vector<std::string>& shapes) {
  if (!device_has<T>()) return;
  const std::vector<T> x = random_values<T>(rows * model.input_width(), 3);
  for (const std::string& kernel : kernels_named<T>("scan:", model, rows)) {
    if (!is_real_gpu() && std::find(shapes.begin(), shapes.end(), kernel) == shapes.end()) continue;
    INFO(kernel);
    const std::vector<T> y = run_between_guards(model, x, {.rows = rows, .strategy = kernel});
    CHECK(relative_error(y, reference(model, x)) <= tolerance<T>);
  }
}

std::size_t count_of(const detail::Graph& graph, detail::Operation operation) {
  const auto is_one = [&](const detail::Node& node) { return node.operation == operation; };
  return static_cast<std::size_t>(std::count_if(graph.nodes().begin(), graph.nodes().end(), is_one));
}

Model written_out(const Model& step, std::size_t steps) {
  const std::size_t features = step.inputs().front().width;
  Model model{steps * features};
  std::vector<Value> operands(step.inputs().size(),
                              model.constant(std::vector<float>(step.outputs().front().width)));
  Model head = random_chain({step.outputs().front().width, 3}, Activation::tanh);
  std::vector<Value> outputs;
  for (std::size_t i = 0; i < steps; ++i) {
    operands[0] = model.slice(model.last(), i * features, features);
    const std::vector<Value> next = model.apply(step, operands);
    std::copy(next.begin(), next.end(), operands.begin() + 1);
    outputs.push_back(model.apply(head, {next.front()}).front());
  }
  return model.output("output", model.concat(outputs));
}

}  // namespace

TEST_CASE("an LSTM is right in tiles of rows that the batch does not fill", "[oclgrind]") {
  check_scan<float>(scan_of(random_lstm_step(3, 36), {.steps = 3}), 5, {"scan:4/256", "scan:3/1"});
}

TEST_CASE("a masked step of two products is right backwards, in half and in double", "[oclgrind]") {
  const Model model = scan_of(random_gated_step(2, 7), {.steps = 5, .reversed = true});
  check_scan<half>(model, 2, {"scan:1/256"});
  check_scan<double>(model, 2, {"scan:1/1"});
  check_scan<half>(scan_of(random_gated_step(2, 6), {.steps = 2}), 2, {"scan:1/1"});  // Cells of two units.
}

TEST_CASE("a scan is right where its weights do not all stay in registers") {
  check_scan<float>(scan_of(random_lstm_step(2, 101), {.steps = 4}), 9, {"scan:8/256", "scan:4/64"});
}

TEST_CASE("a scan in half is right on the tensor cores, with its weights held and streamed") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  check_scan<half>(scan_of(random_lstm_step(2, GENERATE(64U, 101U, 250U)), {.steps = 4}), 19, {});
}

TEST_CASE("NaN stays in its row of a scan, which takes new weights") {
  const Model model = scan_of(random_lstm_step(3, 36), {.steps = 3});
  Network<float> net{shared_context(), scan_of(random_lstm_step(3, 36, 5), {.steps = 3}), {.rows = 5}};
  net.update(model);
  CHECK(error_on_random_rows(net, model, 5) <= tolerance<float>);
  std::vector<float> x = random_values(5 * model.input_width(), 1);
  x[model.input_width() + 1] = NAN;
  const std::vector<float> y = net.run(x);
  for (std::size_t row = 0; row < 5; ++row)
    CHECK(std::isnan(y[(row + 1) * model.output_width() - 1]) == (row == 1));
}

TEST_CASE("a scan gives what its steps give, in as many launches whatever their number") {
  for (const Model& step : {random_lstm_step(4, 8), random_gated_step(4, 8)}) {
    const Model model = scan_of(step, {.steps = 9, .reversed = true});
    const Model unrolled{detail::with_plain_layers(model.graph()), model.precision()};
    const std::vector<float> x = random_values(2 * model.input_width(), 1);
    CHECK(count_of(model.graph(), detail::Operation::scan) == 1);
    CHECK(count_of(unrolled.graph(), detail::Operation::scan) == 0);
    CHECK(relative_error(reference(model, x), reference(unrolled, x)) <= tolerance<double>);
    for (const detail::DeviceProfile& device : {h200(), eight_cores()}) {
      const auto launches = [&](std::size_t steps) {
        return PaperPlan{device, scan_of(step, {.steps = steps}), {}, 1024}.launches("").size();
      };
      CHECK(launches(1000) <= 6);
      CHECK(launches(10) <= 6);
    }
  }
}

TEST_CASE("steps that are written out become one scan, and the layers after them one product") {
  for (const Model& step : {random_lstm_step(4, 8), random_gated_step(4, 8)}) {
    const Model model = written_out(step, 12);
    const Model merged{detail::with_merged_repeats(model.graph()), model.precision()};
    const std::vector<float> x = random_values(2 * model.input_width(), 1);
    CHECK(count_of(merged.graph(), detail::Operation::scan) == 1);
    CHECK(detail::with_merged_repeats(written_out(step, 120).graph()).size() == merged.graph().size());
    CHECK(relative_error(reference(merged, x), reference(model, x)) <= tolerance<double>);
  }
}

TEST_CASE("a step that no scan can hold is written out, and a bad one is refused") {
  Model step;
  const Value x = step.input("x", 2);
  step.output("next", step.apply(Activation::softmax, step.apply(Function::add, {x, step.input("h", 2)})));
  Model model{4};
  const Value zeros = model.constant({0, 0});
  const auto refusal = [&](const std::vector<Value>& operands, std::size_t steps) {
    return message_thrown_by<ModelError>([&] { model.scan(step, operands, {.steps = steps}); });
  };
  CHECK_THAT(refusal({model.last(), zeros}, 3),
             ContainsSubstring("2 reals, or that many for each of 3 steps"));
  CHECK_THAT(refusal({model.last(), zeros}, 0), ContainsSubstring("got 0 steps"));
  CHECK_THAT(refusal({model.last()}, 2), ContainsSubstring("pass one for each input"));
  model.output("output", model.scan(step, {model.last(), zeros}, {.steps = 2}).front());
  CHECK(relative_error(reference(model, {1.0, 1.0, std::log(3.0), 0.0}), std::vector{0.5, 0.5, 0.75, 0.25}) <=
        tolerance<double>);
}
