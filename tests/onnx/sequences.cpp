// Whole sequences, against the formulas of ONNX's specification.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include <lamina/model/repeats.hpp>

#include "onnx/checks.hpp"
#include "support/recurrent_models.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

std::size_t scans_in(const Model& model) {
  const detail::Graph merged = detail::with_merged_repeats(model.graph());
  std::size_t count = 0;
  for (const detail::Node& node : merged.nodes()) count += node.operation == detail::Operation::scan ? 1 : 0;
  return count;
}

/// An RNN of one unit: forwards h = tanh(x / 2 + h / 4), and backwards h = tanh(x - h / 2).
OnnxFile both_ways(const onnx::Integers& shape, const onnx::Texts& more_inputs, std::int64_t layout = 0) {
  onnx::Texts inputs{"x", "w", "r", ""};
  inputs.insert(inputs.end(), more_inputs.begin(), more_inputs.end());
  return x_to_y(shape)
      .output("last")
      .reals("w", {2, 1, 1}, {0.5, 1})
      .reals("r", {2, 1, 1}, {0.25, -0.5})
      .node("RNN", inputs, {"y", "last"},
            {text_attribute("direction", "bidirectional"), integer_attribute("layout", layout)});
}

/// What it gives for the first `length` steps of one row.
Table answers_both_ways(const Reals& x, std::size_t length, Reals h) {
  Reals y(2 * x.size());
  for (std::size_t i = 0, back = length - 1; i < length; ++i, --back) {
    y[2 * i] = h[0] = std::tanh(x[i] / 2 + h[0] / 4);
    y[2 * back + 1] = h[1] = std::tanh(x[back] - h[1] / 2);
  }
  return {{"y", y}, {"last", h}};
}

/// h = tanh(x + h / 2) over 8 steps, as Keras writes it: a counter picks the step, and the weights are
/// carried.
OnnxFile counted_loop(const std::string& limit) {
  OnnxFile body;
  for (const char* name : {"i", "going", "t", "h", "weights"}) body.input(name, {});
  for (const char* name : {"goes_on", "next_t", "next_h", "weights", "next_h"}) body.output(name);
  body.node("Gather", {"x", "t"}, {"x_t"})
      .node("Slice", {"weights", "first", "second"}, {"own"})
      .node("MatMul", {"h", "own"}, {"recalled"})
      .node("Add", {"x_t", "recalled"}, {"sum"})
      .node("Tanh", {"sum"}, {"next_h"})
      .node("Add", {"t", "one"}, {"next_t"})
      .node("Less", {"next_t", limit}, {"goes_on"});
  return x_to_y({8, batch, 1})
      .input("start", {batch, 1})
      .integers("first", {0})
      .integers("second", {1})
      .reals("zero", {}, onnx::Integers{0})
      .reals("one", {}, onnx::Integers{1})
      .reals("eight", {}, onnx::Integers{8})
      .reals("w", {2, 1}, {0.5, 7})
      .node("Cast", {"start"}, {"varying"}, {integer_attribute("to", onnx::code_of(ElementType::int64))})
      .node("Less", {"zero", "one"}, {"true"})
      .node("Loop", {"", "true", "zero", "start", "w"}, {"t_end", "h_end", "w_end", "y"},
            {graph_attribute("body", body.graph())});
}

}  // namespace

TEST_CASE("a sequence runs both ways, from given states and up to each row's length", "[host]") {
  const Reals x{1, -2, 0.5, 3};
  const std::int64_t rows = GENERATE(as<std::int64_t>{}, batch, 1, 3);
  const Model model = both_ways({4, rows, 1}, {"lengths", "h"})
                          .input("lengths", {rows}, ElementType::int32)
                          .input("h", {2, rows, 1})
                          .load();
  CHECK(scans_in(model) == 2);
  for (const unsigned length : {1U, 3U, 4U}) {
    const Table inputs{{"x", x}, {"lengths", {static_cast<double>(length)}}, {"h", {0.5, -1}}};
    const Table expected = answers_both_ways(x, length, {0.5, -1});
    check_answers(reference_answers(model, inputs), expected, tolerance<double>);
    check_answers(reference_answers(saved_and_loaded(model), inputs), expected, saved_tolerance);
  }
  for (const OnnxFile& file : {both_ways({4, rows, 1}, {}), both_ways({rows, 4, 1}, {}, 1)})
    check_answers(reference_answers(file.load(), {{"x", x}}), answers_both_ways(x, 4, {0, 0}),
                  tolerance<double>);
}

TEST_CASE("a sequence is refused if its steps are too many, or taken for the batch", "[host]") {
  CHECK_THAT(refusal(both_ways({70'000, batch, 1}, {})), ContainsSubstring("70000 steps; cut it"));
  CHECK_THAT(refusal(both_ways({batch, 1, 1}, {})), ContainsSubstring("--shape"));
}

TEST_CASE("a Loop with a counter is a scan, and one that the data ends is refused", "[host]") {
  const Model model = counted_loop("eight").load();
  const Reals x = sample_numbers(8, 1);
  Reals y;
  for (const double each : x) y.push_back(std::tanh(each + (y.empty() ? 2 : y.back()) / 2));
  const Model merged{detail::with_merged_repeats(model.graph()), model.precision()};
  for (const Model& form : {model, merged})
    check_answers(reference_answers(form, {{"x", x}, {"start", {2}}}), {{"y", y}}, tolerance<double>);
  CHECK(scans_in(model) == 1);
  CHECK_THAT(refusal(counted_loop("varying")), ContainsSubstring("number of its steps depends on the data"));
}

TEST_CASE("a saved scan gives the same, and is a scan again", "[host]") {
  for (const Model& step : {random_lstm_step(3, 5), random_gated_step(3, 5)}) {
    const Model model = scan_of(step, {.steps = 7, .reversed = true});
    const Model loaded = saved_and_loaded(model);
    const Table inputs = sample_inputs(model, 2);
    check_answers(reference_answers(loaded, inputs), reference_answers(model, inputs), saved_tolerance);
    CHECK(scans_in(loaded) == 1);
  }
}

}  // namespace lamina::test
