// One row of 512-512-512: lamina beside the ways in which it is usually written.
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#ifdef LAMINA_HAS_OPENBLAS
#include <cblas.h>
#endif

#include "device_peers.hpp"
#include "timed_network.hpp"

namespace lamina::bench {
namespace {

void multiply_in_a_loop(const Layer& layer, const float* x, float* y) {
  const float* weights = floats_of(layer.weights);
  for (std::size_t neuron = 0; neuron < layer.outputs; ++neuron) {
    float sum = 0;
    for (std::size_t i = 0; i < layer.inputs; ++i) sum += weights[neuron * layer.inputs + i] * x[i];
    y[neuron] = sum;
  }
}

#ifdef LAMINA_HAS_OPENBLAS
void multiply_with_openblas(const Layer& layer, const float* x, float* y) {
  const auto inputs = static_cast<int>(layer.inputs);
  cblas_sgemv(CblasRowMajor, CblasNoTrans, static_cast<int>(layer.outputs), inputs, 1,
              floats_of(layer.weights), inputs, x, 1, 0, y, 1);
}
#endif

template <auto multiply>
void time_on_the_host(Case& running) {
  const Workload& work = workload(square);
  std::vector<std::vector<float>> values{noise(work.model.input_width(), 7)};
  for (const Layer& layer : work.layers) values.emplace_back(layer.outputs);
  const auto call = [&] {
    for (std::size_t i = 0; i < work.layers.size(); ++i) {
      std::vector<float>& y = values[i + 1];
      const float* bias = floats_of(work.layers[i].bias);
      multiply(work.layers[i], values[i].data(), y.data());
      for (std::size_t j = 0; j < y.size(); ++j) y[j] = std::tanh(y[j] + bias[j]);
    }
    benchmark::DoNotOptimize(values.back().data());
  };
  call();
  running.runs_on("host CPU");
  running.check(work.error(values.front(), values.back()), test::tolerance<float>);
  running.time_calls(call);
}

template <class Peer>
void add_device_peer(const std::string& name, std::size_t setting) {
  add_case("row/host/" + name, [=](Case& running) {
    time_peer_host_to_host(running, workload(square), Peer{workload(square), setting});
  });
  add_case("row/queued/" + name, [=](Case& running) {
    time_peer_queued(running, workload(square), Peer{workload(square), setting});
  });
}

const Cases row_cases{[] {
  add_case("row/host/lamina", [](Case& running) { time_network_host_to_host(running, workload(square), 1); });
  add_case("row/queued/lamina",
           [](Case& running) { time_network_queued<float>(running, workload(square), {}); });
  for (std::size_t group_size = 1; group_size <= 64; group_size *= 2) {
    add_device_peer<ItemPerNeuron>(detail::cat("item_per_neuron_", group_size), group_size);
  }
#ifdef LAMINA_HAS_CLBLAST
  add_device_peer<ClblastChain>("clblast", 1);
#endif
  add_case("row/host/loop", time_on_the_host<multiply_in_a_loop>);
#ifdef LAMINA_HAS_OPENBLAS
  add_case("row/host/openblas", time_on_the_host<multiply_with_openblas>);
#endif
}};

}  // namespace
}  // namespace lamina::bench
