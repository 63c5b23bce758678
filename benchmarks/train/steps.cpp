// One training step of 784-128-10 in float, on 60,000 rows that are on the device.
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lamina/train.hpp>

#include "support/case.hpp"
#include "support/plain_training.hpp"
#include "support/workloads.hpp"
#include "timing.hpp"

namespace lamina::bench {
namespace {

constexpr std::size_t data_rows = 60'000;
constexpr std::size_t pixels = 784;
constexpr std::size_t hidden = 128;
constexpr std::size_t classes = 10;

/// The relative error of the first step's gradient. The rows repeat, so the plain version needs only one
/// period.
double gradient_error(const Model& model, Loss loss, std::size_t batch_rows) {
  const std::size_t period = batch_rows == data_rows ? 125 : batch_rows;
  const std::vector<double> some_x = noise<double>(period * pixels, 1);
  std::vector<float> x;
  std::vector<std::size_t> labels;
  for (std::size_t row = 0; row < batch_rows; ++row) {
    for (const double value : std::span(some_x).subspan(row % period * pixels, pixels))
      x.push_back(static_cast<float>(value));
    labels.push_back(row % period % classes);
  }
  const Backprop long_step{.rate = 1000, .momentum = 0};  // The weights are then mostly the gradient.
  Trainer<float> trainer{context(), model, {.loss = loss, .optimizer = long_step}};
  trainer.set_data(x, labels);
  trainer.fit(1);
  test::PlainTrainer plain{model, hidden, loss};
  plain.step(long_step, some_x, test::one_hot(labels, classes), 0, period);
  return test::relative_error(test::layer_numbers(trainer.model()), plain.numbers());
}

void time_step(Case& running, const Optimizer& optimizer, Loss loss, std::size_t batch_rows) {
  const Model model = random_model({pixels, hidden, classes});
  running.check(gradient_error(model, loss, batch_rows), test::tolerance<float>);

  std::vector<std::uint8_t> labels(data_rows);
  for (std::size_t row = 0; row < data_rows; ++row) labels[row] = static_cast<std::uint8_t>(row % classes);
  Trainer<float> trainer{context(), model, {.loss = loss, .optimizer = optimizer, .batch_rows = batch_rows}};
  trainer.set_data(noise(data_rows * pixels, 2), labels);
  time_epochs(running, trainer, detail::divide_up(data_rows, batch_rows));
}

const Cases step_cases{[] {
  for (const Loss loss : {Loss::mean_squared_error, Loss::cross_entropy}) {
    const std::string who = loss == Loss::cross_entropy ? "cross_entropy/lamina" : "mse/lamina";
    add_case("train/rprop/" + who, [=](Case& running) { time_step(running, Rprop{}, loss, data_rows); });
    add_case("train/adam/" + who, [=](Case& running) { time_step(running, Adam{}, loss, 128); });
  }
}};

}  // namespace
}  // namespace lamina::bench
