#include <cmath>
#include <cstddef>
#include <vector>

#include <lamina/train.hpp>

#include "models.hpp"
#include "support/device.hpp"
#include "support/plain_training.hpp"

using namespace lamina;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

/// How far RPROP moves a lone weight at each of `gradients`.
std::vector<double> rprop_moves(const std::vector<float>& gradients, const Rprop& rprop = {}) {
  Trainer<float> trainer{test::shared_context(), Model{1}.dense(1, {0}, {}), {.optimizer = rprop}};
  std::vector<double> moves;
  double weight = 0;
  for (const float gradient : gradients) {
    // The gradient of (weight × x - y)² is 2 × (weight × x - y) × x.
    trainer.set_data(std::vector{gradient}, std::vector{weight * gradient - 0.5});
    trainer.fit(1);
    moves.push_back(test::layer_numbers(trainer.model()).front() - weight);
    weight += moves.back();
  }
  return moves;
}

}  // namespace

TEST_CASE("each optimizer matches a plain version step by step") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const Optimizer optimizer =
      GENERATE(Optimizer{Adam{}}, Optimizer{Adam{0.05, 0.7, 0.9, 1e-3}}, Optimizer{Rprop{}},
               Optimizer{Rprop{0.02, 1.5, 0.1, 0.004, 0.05}}, Optimizer{Backprop{}},
               Optimizer{Backprop{0.3, 0.2}}, Optimizer{Backprop{.weight_decay = 0.1}},
               Optimizer{Adam{.rate = 0.01, .weight_decay = 0.5}}, Optimizer{Manhattan{}});
  const std::size_t batch = GENERATE(4U, 11U);
  INFO("optimizer " << optimizer.index() << ", batches of " << batch);
  const std::vector<double> x = test::random_values<double>(11 * 2, 1);
  const std::vector<double> y = test::random_values<double>(11 * 2, 2);
  Trainer<double> trainer{test::shared_context(),
                          test::little_chain(),
                          {.optimizer = optimizer, .batch_rows = batch, .shuffle = false}};
  trainer.set_data(x, y);
  test::PlainTrainer plain{test::little_chain(), 6, Loss::mean_squared_error};
  for (int epoch = 0; epoch < 25; ++epoch) {
    double loss = 0;
    for (std::size_t first = 0; first < 11; first += batch) {
      const std::size_t count = detail::smaller(batch, 11 - first);
      loss += plain.step(optimizer, x, y, first, count) * static_cast<double>(count) / 11;
    }
    REQUIRE_THAT(trainer.fit(1).front().loss, WithinAbs(loss, 1e-11));
    REQUIRE(test::relative_error(test::layer_numbers(trainer.model()), plain.numbers()) < 1e-11);
  }
}

TEST_CASE(
    "new weights reach the next step within the update, or for a large model by a launch of their own") {
  const std::size_t inputs = GENERATE(40U, 4100U);
  const Model model = random_model({inputs, 128, 2});
  const Backprop optimizer{.rate = 0.01};
  const std::vector<double> x = test::random_values<double>(5 * inputs, 1);
  const std::vector<double> y = test::random_values<double>(5 * 2UL, 2);
  Trainer<float> trainer{test::shared_context(), model, {.optimizer = optimizer}};
  trainer.set_data(x, y);
  CHECK(trainer.plan().steps.back().launches == (inputs == 40 ? 1 : 2));
  test::PlainTrainer plain{model, 128, Loss::mean_squared_error};
  for (const Epoch& epoch : trainer.fit(3))
    CHECK_THAT(epoch.loss, WithinAbs(plain.step(optimizer, x, y, 0, 5), 1e-5));
}

TEST_CASE("a tuned Trainer learns the same, and a second one takes the same kernels from the cache") {
  const std::vector<double> x = test::random_values<double>(11 * 2UL, 1);
  const std::vector<double> y = test::random_values<double>(11 * 2UL, 2);
  const auto trained = [&](double tune_seconds) {
    Trainer<float> trainer{test::shared_context(), test::little_chain(), {.tune_seconds = tune_seconds}};
    trainer.set_data(x, y);
    trainer.fit(3);
    return test::layer_numbers(trainer.model());
  };
  const std::vector<double> tuned = trained(0.5);
  CHECK(test::relative_error(tuned, trained(0)) <= test::tolerance<float>);
  CHECK(trained(1e6) == tuned);
}

TEST_CASE("RPROP follows signs alone") {
  CHECK(test::relative_error(rprop_moves({1, -1, -1}), std::vector{-0.1, 0.0, 0.05}) < 1e-6);
  CHECK(rprop_moves({0, 0, 0}) == std::vector{0.0, 0.0, 0.0});
  CHECK(test::relative_error(rprop_moves({1e-25F, 1e-25F}), std::vector{-0.1, -0.12}) < 1e-6);
  CHECK(test::relative_error(rprop_moves({1, 1, 1}, {.first_step = 40}), std::vector{-40.0, -48.0, -50.0}) <
        1e-6);
  CHECK(test::relative_error(rprop_moves({1, -1, -1}, {.first_step = 1.5e-6}),
                             std::vector{-1.5e-6, 0.0, 1e-6}) < 1e-6);
}

TEST_CASE("all four optimizers learn XOR with their defaults") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const Optimizer optimizer =
      GENERATE(Optimizer{Adam{}}, Optimizer{Rprop{}}, Optimizer{Backprop{}}, Optimizer{Manhattan{}});
  INFO("optimizer " << optimizer.index());
  const std::vector<double> x{0, 0, 0, 1, 1, 0, 1, 1};
  const std::vector<int> labels{0, 1, 1, 0};
  Trainer<double> trainer{test::shared_context(), test::little_chain(), {.optimizer = optimizer}};
  trainer.set_data(x, labels);
  CHECK(trainer.fit(2000).back().loss < 0.01);
  CHECK(test::relative_error(reference(trainer.model(), x), test::one_hot(labels, 2)) < 0.15);
}

TEST_CASE("a new rate keeps the optimizer's state, and a new optimizer starts afresh") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const std::vector<double> x = test::random_values<double>(4 * 2, 1);
  Trainer<double> trainer{test::shared_context(), test::little_chain()};
  trainer.set_data(x, x);
  test::PlainTrainer plain{test::little_chain(), 6, Loss::mean_squared_error};
  for (const double rate : {0.1, 0.03, 0.01}) {
    trainer.set_optimizer(Adam{.rate = rate});
    trainer.fit(1);
    plain.step(Adam{.rate = rate}, x, x, 0, 4);
  }
  CHECK(test::relative_error(test::layer_numbers(trainer.model()), plain.numbers()) < 1e-12);

  test::PlainTrainer fresh{trainer.model(), 6, Loss::mean_squared_error};
  fresh.step(Rprop{}, x, x, 0, 4);
  trainer.set_optimizer(Rprop{});
  trainer.fit(1);
  CHECK(test::relative_error(test::layer_numbers(trainer.model()), fresh.numbers()) < 1e-12);
}

TEST_CASE("settings that cannot work are refused") {
  const auto make = [](const Optimizer& optimizer) {
    return Trainer<float>{test::shared_context(), test::little_chain(), {.optimizer = optimizer}};
  };
  CHECK_THROWS_WITH(make(Adam{.rate = -1}), ContainsSubstring("rate is -1"));
  CHECK_THROWS_WITH(make(Adam{.beta2 = 1}), ContainsSubstring("beta2 is 1"));
  CHECK_THROWS_WITH(make(Rprop{.first_step = 60}), ContainsSubstring("from 1e-06 to 50"));
  CHECK_THROWS_WITH(make(Backprop{.momentum = std::nan("")}), ContainsSubstring("momentum is nan"));
  CHECK_THROWS_WITH(make(Adam{.weight_decay = -1}), ContainsSubstring("decay is -1"));
  CHECK_THROWS_AS(make(Manhattan{.step = HUGE_VAL}), ArgumentError);
}

TEST_CASE("in half, the loss scale finds its range, and steps too small for half add up") {
  const std::vector<float> x = test::random_values(2 * 12, 1);
  const auto moves = [&](ElementType type, const std::vector<float>& y, double weight, double rate,
                         std::size_t steps) {
    const TrainerOptions options{.optimizer = Backprop{.rate = rate, .momentum = 0},
                                 .losses = {{.weight = weight}}};
    AnyTrainer trainer{test::shared_context(), test::little_chain(), type, options};
    trainer.set_data(x, y);
    trainer.fit(steps);
    std::vector<double> numbers = test::layer_numbers(trainer.model());
    for (std::size_t i = 0; const double before : test::layer_numbers(test::little_chain()))
      numbers[i++] -= before;
    return numbers;
  };
  using enum ElementType;
  // The gradient, about 1,500 for each row, overflows at the first two scales, and those steps are dropped.
  const std::vector<float> far(x.size(), 1500);
  CHECK(test::relative_error(moves(float16, far, 1, 1e-5, 3), moves(float32, far, 1, 1e-5, 1)) <
        test::tolerance<half>);
  // Unscaled, this one would be a few of half's smallest steps, and a weight moves by less than half can
  // tell.
  CHECK(test::relative_error(moves(float16, x, 1e-6, 100, 20), moves(float32, x, 1e-6, 100, 20)) <
        test::tolerance<half>);
  CHECK_THROWS_AS(moves(float16, std::vector<float>(x.size(), 1e15F), 1, 1e-5, 20), DivergenceError);

  Trainer<half> trainer{test::shared_context(), test::little_chain()};
  CHECK_THROWS_WITH(trainer.set_data({1e5, 0}, {0, 0}), Catch::Matchers::ContainsSubstring("finite float16"));
}
