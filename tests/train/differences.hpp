// A Trainer's gradients against finite differences. One step of plain descent at rate 1 shows them.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <lamina/model/tied_weights.hpp>
#include <lamina/train.hpp>

#include "support/device.hpp"

namespace lamina::test {

inline constexpr Backprop plain_descent{.rate = 1, .momentum = 0};

/// The model's weights, biases, constants and tables, each once. A tied transpose is its original.
inline std::vector<Numbers> tensors_of(const Model& model) {
  std::vector<Numbers> tensors;
  std::set<const std::byte*> seen;
  for (const Numbers& held : model.graph().parameters()) {
    const Numbers& numbers = held.tie() == nullptr ? held : held.tie()->original;
    if (seen.insert(numbers.elements().data).second) tensors.push_back(numbers);
  }
  return tensors;
}

/// `model` with `change` added to one of `numbers`, wherever it uses them or their transpose.
inline Model nudged(const Model& model, const Numbers& numbers, std::size_t index, double change) {
  std::vector<double> values = numbers.to_vector();
  values[index] += change;
  const Numbers changed = std::move(values);
  std::vector<Numbers> parameters = model.graph().parameters();
  for (Numbers& own : parameters) {
    if (const detail::Tie* tie = own.tie(); tie && tie->original.elements().data == numbers.elements().data)
      own = detail::tied_transpose(changed, tie->rows);
    if (own.elements().data == numbers.elements().data) own = changed;
  }
  detail::Graph graph = model.graph();
  graph.set_parameters(std::move(parameters));
  return {std::move(graph), ElementType::float64};
}

/// Compares every tensor that a step trains with the differences of `loss(model)`, and returns how many
/// numbers they hold.
template <class Measure>
std::size_t check_against_differences(const Model& model, TrainerOptions options,
                                      const std::vector<double>& x, const std::vector<double>& y,
                                      const Measure& loss) {
  options.optimizer = plain_descent;
  Trainer<double> trainer{shared_context(), model, options};
  trainer.set_data(x, y);
  const Model before = trainer.model();
  CHECK_THAT(trainer.fit(1).front().loss, Catch::Matchers::WithinRel(loss(model), 1e-12));
  const std::vector<Numbers> after = tensors_of(trainer.model());

  std::vector<double> got;
  std::vector<double> expected;
  for (std::size_t tensor = 0; const Numbers& was : tensors_of(before)) {
    const Numbers& now = after.at(tensor++);
    for (std::size_t i = 0; i < was.size() && was.elements().data != now.elements().data; ++i) {
      got.push_back(was[i] - now[i]);
      expected.push_back((loss(nudged(before, was, i, 1e-6)) - loss(nudged(before, was, i, -1e-6))) / 2e-6);
    }
  }
  CHECK(relative_error(got, expected) < 1e-8);
  return got.size();
}

/// For the squared error of the output `name`, on random rows.
inline std::size_t check_against_differences(const Model& model, const std::string& name = "output") {
  const Port& output = model.outputs()[detail::index_of_port(model.outputs(), name, "output")];
  const std::vector<double> x = random_values<double>(7 * model.input_width(), 5);
  const std::vector<double> y = random_values<double>(7 * output.width, 6);
  return check_against_differences(model, {.output = name}, x, y, [&](const Model& at) {
    std::vector<double> got(y.size());
    reference(at, {{"input", x}}, {{name, got}});
    double sum = 0;
    for (std::size_t i = 0; i < y.size(); ++i) sum += (got[i] - y[i]) * (got[i] - y[i]);
    return sum / static_cast<double>(y.size());
  });
}

}  // namespace lamina::test
