// Runs a 512-512-512 tanh network 10,000 times: with lamina on the best device, and as a plain CPU loop.
#include <lamina/lamina.hpp>

#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <random>
#include <vector>

namespace {

constexpr std::size_t width = 512;
constexpr std::size_t runs = 10'000;

using Floats = std::vector<float>;

struct Layer {
  Floats weights;
  Floats bias;
};

Floats random_floats(std::mt19937& generator, std::size_t count, float limit) {
  std::uniform_real_distribution<float> uniform{-limit, limit};
  Floats values(count);
  for (float& value : values) value = uniform(generator);
  return values;
}

void run_layer_on_cpu(const Layer& layer, const Floats& x, Floats& y) {
  for (std::size_t neuron = 0; neuron < width; ++neuron) {
    float sum = layer.bias[neuron];
    for (std::size_t i = 0; i < width; ++i) sum += layer.weights[neuron * width + i] * x[i];
    y[neuron] = std::tanh(sum);
  }
}

/// Seconds to call `run(x, y)` on each input in turn.
template <class Run>
double time_runs(const std::vector<Floats>& inputs, std::vector<Floats>& outputs, Run run) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < inputs.size(); ++i) run(inputs[i], outputs[i]);
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

double relative_difference(const std::vector<Floats>& got, const std::vector<Floats>& expected) {
  double miss = 0;
  double norm = 0;
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::size_t i = 0; i < width; ++i) {
      miss += std::pow(got[run][i] - expected[run][i], 2);
      norm += std::pow(expected[run][i], 2);
    }
  }
  return std::sqrt(miss / norm);
}

}  // namespace

int main() try {
  std::mt19937 generator{1};
  const Layer first{random_floats(generator, width * width, 0.09F), random_floats(generator, width, 0.3F)};
  const Layer second{random_floats(generator, width * width, 0.09F), random_floats(generator, width, 0.3F)};
  std::vector<Floats> inputs(runs);
  for (Floats& x : inputs) x = random_floats(generator, width, 1);

  const lamina::Context context;
  lamina::Model model{width};
  model.dense(width, first.weights, first.bias, lamina::Activation::tanh)
      .dense(width, second.weights, second.bias, lamina::Activation::tanh);
  lamina::Network<float> net{context, model};

  std::printf("512-512-512 tanh, %zu runs of one row each, from host memory to host memory\n", runs);
  std::vector<Floats> ours(runs, Floats(width));
  const double our_time = time_runs(inputs, ours, [&](const Floats& x, Floats& y) { net.run(x, y); });
  std::printf("lamina      %7.3f s  on %s\n", our_time, context.device().name.c_str());

  std::vector<Floats> plain(runs, Floats(width));
  Floats hidden(width);
  const double plain_time = time_runs(inputs, plain, [&](const Floats& x, Floats& y) {
    run_layer_on_cpu(first, x, hidden);
    run_layer_on_cpu(second, hidden, y);
  });
  const double error = relative_difference(ours, plain);
  std::printf("plain loop  %7.3f s  on one CPU core\n", plain_time);
  std::printf("speed-up    %7.1f\nerror       %7.1e  relative to the plain loop\n", plain_time / our_time,
              error);
  return error < 1e-5 ? 0 : 1;
} catch (const lamina::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
