// Fits a potential to energies and forces. The forces are the network's own gradient, so they conserve
// energy.
#include <lamina/train.hpp>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <random>
#include <vector>

namespace {

/// Rows of (x, y), and of (energy, force in x, force in y), in two wells with a curved valley between them.
struct Samples {
  Samples(std::size_t count, unsigned seed) {
    std::mt19937 generator{seed};
    std::uniform_real_distribution<double> coordinate{-1.3, 1.3};
    for (std::size_t i = 0; i < count; ++i) {
      const double x = coordinate(generator);
      const double y = coordinate(generator);
      const double well = x * x - 1;
      const double valley = y - 0.5 * std::sin(2 * x);
      positions.insert(positions.end(), {x, y});
      targets.insert(targets.end(), {well * well + valley * valley,
                                     2 * valley * std::cos(2 * x) - 4 * x * well, -2 * valley});
    }
  }

  std::vector<double> positions;
  std::vector<double> targets;
};

lamina::Model potential() {
  const lamina::Model energy = lamina::random_model({2, 48, 48, 1}, {.hidden = lamina::Activation::silu});
  lamina::Model model;
  const std::vector<lamina::Value> energy_and_gradient =
      model.apply(lamina::input_gradient(energy, {.of_sum = true}), {model.input("position", 2)});
  model.output("energy", energy_and_gradient[0]);
  return model.output("force", model.apply(lamina::Function::negate, {energy_and_gradient[1]}));
}

}  // namespace

int main() try {
  const lamina::Context context;
  lamina::Trainer<float> trainer{
      context, potential(), {.losses = {{.output = "energy"}, {.output = "force", .weight = 0.5}}}};
  const Samples known{1024, 1};
  trainer.set_data(known.positions, known.targets);
  for (const double rate : {1e-2, 3e-3, 1e-3, 3e-4}) {
    trainer.set_optimizer(lamina::Adam{.rate = rate});
    const lamina::Epoch last = trainer.fit(100).back();
    std::printf("epoch %zu: root mean square error %.4f in energy, %.4f in force\n", last.number,
                std::sqrt(last.terms[0]), std::sqrt(last.terms[1]));
  }

  constexpr std::size_t count = 256;
  const Samples unseen{count, 2};
  std::vector<double> forces(2 * count);
  lamina::Network<float>{context, trainer.model(), {.rows = count}}.run({{"position", unseen.positions}},
                                                                        {{"force", forces}});
  double squares = 0;
  for (std::size_t i = 0; i < forces.size(); ++i)
    squares += std::pow(forces[i] - unseen.targets[i / 2 * 3 + 1 + i % 2], 2);
  const double error = std::sqrt(squares / static_cast<double>(forces.size()));
  std::printf("at new positions: %.4f in force\n", error);
  return error < 0.1 ? 0 : 1;
} catch (const lamina::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
