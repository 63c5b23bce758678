// Whole architectures: with the data on a GPU, and from host to host on a CPU.
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>

#include "models.hpp"
#include "support/case.hpp"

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
  if (!each.in_float) return;
  add_case(name + "/float/lamina", [=](Case& running) { time_on_device<float>(running, each, context()); });
  add_case(name + "/float/portable", [=](Case& running) {
    time_on_device<float>(running, each, Context{context().queue(), {.portable = true}});
  });
  add_case(name + "/cpu/lamina", [=](Case& running) { time_on_cpu(running, each); });
}

const Cases architecture_cases{[] {
  for (const Architecture& each : architectures) add_cases(each);
}};

}  // namespace
}  // namespace lamina::bench
