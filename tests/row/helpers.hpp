#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <lamina/execute/chunked_runner.hpp>
#include <lamina/plan/prepared_model.hpp>
#include <lamina/strategies/one_launch/layout.hpp>

#include "support/kernels.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {

/// Two inputs, a look-up, a skip, a norm and three outputs, at widths that fill no vector.
inline Model branching_model(unsigned seed = 1) {
  Model model;
  const Value x = model.input("x", 13);
  const Value index = model.input("index", 2, ElementType::int32);
  const Value embedded = model.lookup(index, random_values(12, seed), 3);
  const Value first = random_dense(model, model.concat({x, embedded}), 70, Activation::tanh, seed + 1);
  const Value second = random_dense(model, first, 70, Activation::elu, seed + 2);
  const Value joined = model.apply(Function::add, {first, second});
  const Value scores =
      random_dense(model, model.apply(Activation::softmax, joined), 5, Activation::identity, seed + 3);
  model.output("features", joined);
  model.output("chances", model.apply(Activation::softmax, scores));
  model.output("best", model.reduce(Reduction::argmax, scores));
  return model;
}

/// Reals in [-1, 1], and integers that index four entries.
inline Table random_row(const Model& model, unsigned seed) {
  Table row;
  for (const Port& port : model.inputs()) {
    row[port.name] = random_values<double>(port.width, seed++);
    if (is_real(port.type)) continue;
    for (double& value : row[port.name]) value = std::floor(std::abs(value) * 3.9);
  }
  return row;
}

/// The worst output's difference from the reference's.
inline double worst_difference(const Model& model, const Table& inputs, const Table& got) {
  double worst = 0;
  for (const auto& [name, expected] : reference_answers(model, inputs))
    worst = std::fmax(worst, relative_difference(got.at(name), expected));
  return worst;
}

template <class T>
double error_on(Network<T>& net, const Model& model, const Table& inputs) {
  return worst_difference(
      model, inputs, answers(model, inputs, [&](const auto& from, const auto& to) { net.run(from, to); }));
}

/// A model as the planner sees it, for tests that choose a shape themselves.
struct Planned {
  Planned(const Model& model, ElementType storage, detail::one_launch::Shape shape)
      : prepared(std::make_shared<detail::PreparedModel>(model, storage)),
        problem{prepared->schedule, device().facts, {storage}, 1},
        layout(problem, shape),
        runner(device(), problem.graph(), problem.precision, 1U << 20U) {}

  static detail::Device& device() { return *detail::device_of(shared_context()); }

  std::shared_ptr<detail::PreparedModel> prepared;
  detail::Problem problem;
  detail::one_launch::RowLayout layout;
  detail::ChunkedRunner runner;
};

inline bool can_be_resident() {
  return Planned::device().facts.capabilities.host_visible_memory && !Planned::device().portable;
}

inline bool has_note(const PlanReport& plan, std::string_view words) {
  return detail::contains(detail::join(plan.notes), words);
}

}  // namespace lamina::test
