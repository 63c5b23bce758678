// One Adam step of deeper networks, of a loss on a gradient and of a hash grid, with the batch on the device.
#include <cstddef>
#include <string>
#include <vector>

#include "support/plain_training.hpp"
#include "support/workloads.hpp"
#include "timing.hpp"

namespace lamina::bench {
namespace {

struct Lesson {
  Model model;
  std::size_t rows;
  std::vector<LossTerm> losses = {{}};
};

/// A distance, and the length of its gradient.
Lesson eikonal() {
  Model model{3};
  const std::vector<Value> both =
      model.apply(input_gradient(random_model({3, 128, 128, 128, 1}), {.of_sum = true}), {model.last()});
  const Value squares = model.reduce(Reduction::sum, model.apply(Function::multiply, {both[1], both[1]}));
  model.output("output", both[0]).output("length", model.apply(Function::sqrt, {squares}));
  return {model, 65'536, {{"output"}, {"length"}}};
}

Lesson image() {
  Model model{2};
  Value x = add_hash_grid(model, model.last());
  for (const unsigned seed : {1U, 2U}) x = add_random_layer(model, x, 64, Activation::relu, seed);
  return {model.output("output", add_random_layer(model, x, 3, Activation::identity, 3)), 262'144};
}

std::vector<float> from_0_to_1(std::size_t count, unsigned seed) {
  std::vector<float> values = noise(count, seed, 0.5F);
  for (float& value : values) value += 0.5F;
  return values;
}

template <class T>
Trainer<T> trainer_for(const Lesson& task, const Optimizer& optimizer) {
  Trainer<T> trainer{
      context(), task.model, {.optimizer = optimizer, .batch_rows = task.rows, .losses = task.losses}};
  trainer.set_data(from_0_to_1(task.rows * trainer.input_width(), 1),
                   from_0_to_1(task.rows * trainer.output_width(), 2));
  return trainer;
}

/// The layers after a step so long that they are mostly the gradient.
template <class T>
std::vector<double> after_long_step(const Lesson& task) {
  Trainer<T> trainer = trainer_for<T>(task, Backprop{.rate = 1e6, .momentum = 0});
  trainer.fit(1);
  return test::layer_numbers(trainer.model());
}

/// It is checked against double, which the tests check against finite differences.
template <class T>
void time_step(Case& running, const Lesson& task) {
  require_gpu();
  if (!context().device().has_double) throw Skipped("its check needs double precision");
  running.check(test::relative_error(after_long_step<T>(task), after_long_step<double>(task)),
                test::tolerance<T>);
  Trainer<T> trainer = trainer_for<T>(task, Adam{});
  time_epochs(running, trainer, 1);
}

const Cases network_cases{[] {
  const auto add = [](const std::string& name, Lesson (*task)()) {
    if (name != "image")
      add_case("train/" + name + "/float/lamina", [=](Case& running) { time_step<float>(running, task()); });
    add_case("train/" + name + "/half/lamina", [=](Case& running) { time_step<half>(running, task()); });
  };
  add("narrow", [] { return Lesson{random_model({32, 64, 64, 64, 3}), 262'144}; });
  add("policy", [] { return Lesson{random_model({48, 512, 256, 128, 12}), 4096}; });
  add("wide", [] { return Lesson{random_model({1024, 1024, 1024, 1024, 16}), 8192}; });
  add("eikonal", eikonal);
  add("image", image);
}};

}  // namespace
}  // namespace lamina::bench
