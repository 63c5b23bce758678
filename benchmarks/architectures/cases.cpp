// Whole architectures: with the data on a GPU, and from host to host on a CPU.
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lamina/device/device.hpp>
#include <lamina/onnx.hpp>

#include "support/case.hpp"
#include "token_models.hpp"

namespace lamina::bench {
namespace {

template <class T>
void time_on_device(Case& running, const Architecture& architecture, const Context& on) {
  require_gpu();
  const Model model = architecture.model();
  const std::size_t rows = architecture.rows;
  std::optional<Network<T>> net;
  running.report("ready_seconds", seconds_of([&] { net.emplace(on, model, NetworkOptions{.rows = rows}); }));
  const std::vector<T> values = noise<T>(rows * model.input_width(), 7);
  const Array<T> x{on, values, model.input_width()};
  Array<T> y{on, Shape{rows, model.output_width()}};
  net->submit(x, y);
  running.check(sampled_error(model, values, y.to_vector()), test::tolerance<T>);
  running.time_queued([&] { net->submit(x, y); });
  running.report("launches", static_cast<double>(net->plan(rows).launches()));
  running.describe(net->plan(rows));
}

/// Four rows for each of 4,096 members.
template <class T>
void time_population(Case& running) {
  require_gpu();
  constexpr std::uint32_t count = 4096;
  const std::vector<Model> models = members(count, 24, {64, 64}, 8, Activation::tanh);
  std::vector<std::int64_t> chosen(4UL * count);
  for (std::size_t row = 0; row < chosen.size(); ++row) chosen[row] = static_cast<std::int64_t>(row / 4);
  Network<T> net{context(), population(models), {.rows = chosen.size()}};
  const std::vector<T> values = noise<T>(chosen.size() * 24, 7);
  const Array<T> x{context(), values, 24};
  const Array<std::int64_t> member{context(), chosen, 1};
  Array<T> y{context(), Shape{chosen.size(), 8}};
  const auto pass = [&] { net.submit({{"input", x}, {"member", member}}, {{"output", y}}); };
  pass();
  const std::vector<T> results = y.to_vector();
  running.check(
      sampled_error(models.back(), std::span{values}.last(4 * 24UL), std::span{results}.last(4 * 8UL)),
      test::tolerance<T>);
  running.time_queued(pass);
  running.describe(net.plan(chosen.size()));
}

Context portable_context() { return Context{context().queue(), {.portable = true}}; }

/// The kernels of other vendors' matrix units, with nothing behind them but NVIDIA's plain `mma.sync`.
Context plain_matrix_context() {
  Context plain{context().queue()};
  detail::Capabilities& can = detail::device_of(plain)->facts.capabilities;
  if (can.matrix_unit < detail::MatrixUnit::nvidia_turing) throw Skipped("it needs NVIDIA's tensor cores");
  can = {.matrix_unit = detail::MatrixUnit::nvidia_turing, .vendor_local_memory = can.vendor_local_memory};
  return plain;
}

/// The suite gives ONNX Runtime the same model, from the folder that LAMINA_BENCH_MODELS names.
void time_on_cpu(Case& running, const Architecture& architecture) {
  constexpr std::size_t rows = 1024;
  if (context().device().kind != DeviceKind::cpu) throw Skipped("set LAMINA_DEVICE=cpu");
  const Model model = architecture.model();
  if (const std::filesystem::path folder = detail::environment("LAMINA_BENCH_MODELS"); !folder.empty())
    return save_onnx(model, folder / (architecture.name + ".onnx"));
  Network<float> net{context(), model, {.rows = rows}};
  const std::vector<float> x = noise(rows * model.input_width(), 7);
  std::vector<float> y = net.run(x);
  running.check(sampled_error(model, x, y), test::tolerance<float>);
  running.time_calls([&] { net.run(x, y); });
  running.report("cores", static_cast<double>(context().device().compute_units));
}

void add_cases(const Architecture& each) {
  const std::string name = "architecture/" + each.name;
  if (each.in_half)
    add_case(name + "/half/lamina", [=](Case& running) { time_on_device<half>(running, each, context()); });
  if (each.in_double)
    add_case(name + "/double/lamina",
             [=](Case& running) { time_on_device<double>(running, each, context()); });
  if (each.name == "wide" || each.name == "resnet_ln") {
    add_case(name + "/half/portable",
             [=](Case& running) { time_on_device<half>(running, each, portable_context()); });
    add_case(name + "/half/mma_sync",
             [=](Case& running) { time_on_device<half>(running, each, plain_matrix_context()); });
  }
  if (!each.in_float) return;
  add_case(name + "/float/lamina", [=](Case& running) { time_on_device<float>(running, each, context()); });
  add_case(name + "/float/portable",
           [=](Case& running) { time_on_device<float>(running, each, portable_context()); });
}

const Cases architecture_cases{[] {
  for (const Architecture& each : architectures) {
    add_cases(each);
    if (each.in_float)
      add_case("architecture/" + each.name + "/cpu/lamina",
               [=](Case& running) { time_on_cpu(running, each); });
  }
  // A saved file spells these out in a form that ONNX Runtime runs slowly, so it would be no fair peer.
  for (const Architecture& each : token_architectures) add_cases(each);
  add_case("architecture/population/half/lamina", time_population<half>);
  add_case("architecture/population/float/lamina", time_population<float>);
}};

}  // namespace
}  // namespace lamina::bench
