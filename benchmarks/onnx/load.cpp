// Loading a model of 200 MB, beside reading its file into memory. The targets: under 3 times the time of the
// read, and a peak of under 2.5 times the file's size.
#include <lamina/onnx/format/encode.hpp>
#include <lamina/onnx/load.hpp>

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

namespace {

namespace onnx = lamina::detail::onnx;
using lamina::detail::cat;

constexpr std::size_t width = 2048;
constexpr int layers = 12;

/// As PyTorch stores a layer, which is used in place; as Keras does, which is transposed; and as scikit-learn
/// does.
enum class Form : std::uint8_t { gemm, matmul, matmul_float_data };

void write_model(const std::filesystem::path& path, Form form) {
  std::mt19937 random{1};
  std::vector<float> weights(width * width);
  for (float& weight : weights) weight = std::uniform_real_distribution<float>{-1, 1}(random);
  const auto field =
      form == Form::matmul_float_data ? onnx::TensorField::float_data : onnx::TensorField::raw_data;
  const std::int64_t type = onnx::code_of(lamina::ElementType::float32);
  onnx::Message graph;
  for (int i = 0; i < layers; ++i) {
    const onnx::Texts inputs{cat('x', i), cat('w', i)};
    const onnx::Texts outputs{cat('x', i + 1)};
    graph.nested(onnx::GraphField::initializer,
                 onnx::tensor_head(inputs[1], type, {width, width})
                     .text(field, onnx::as_text(lamina::detail::elements_of(weights))));
    graph.nested(onnx::GraphField::node,
                 form == Form::gemm
                     ? onnx::encode_node("Gemm", inputs, outputs, {onnx::integer_attribute("transB", 1)})
                     : onnx::encode_node("MatMul", inputs, outputs));
  }
  graph.nested(onnx::GraphField::input, onnx::encode_value_info("x0", type, {onnx::any_length, width}));
  graph.nested(onnx::GraphField::output,
               onnx::encode_value_info(cat('x', layers), type, {onnx::any_length, width}));
  lamina::detail::AtomicFile file{path};
  file.write(onnx::encode_model(graph, 18).bytes());
  file.commit();
}

/// A figure of /proc/self/status, in bytes; 0 where there is no such file.
double memory_figure(const std::string& name) {
  std::ifstream status{"/proc/self/status"};
  double kibibytes = 0;
  for (std::string word; status >> word && word != name;) {
  }
  return status >> kibibytes ? 1024 * kibibytes : 0;
}

/// The most memory that the process held during `work`, beyond what it held before.
template <class Work>
double peak_bytes(const Work& work) {
  std::ofstream{"/proc/self/clear_refs"} << '5';  // resets the peak
  const double before = memory_figure("VmRSS:");
  work();
  return memory_figure("VmHWM:") - before;
}

template <class Work>
double seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  const auto result = work();
  benchmark::DoNotOptimize(&result);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void load_200_mb(benchmark::State& state, Form form) {
  const auto path =
      std::filesystem::temp_directory_path() / cat("lamina-bench-", std::random_device{}(), ".onnx");
  write_model(path, form);
  const auto load = [&] { return lamina::load_onnx(path); };
  state.counters["memory_over_file"] = peak_bytes(load) / static_cast<double>(file_size(path));
  double reading = 0;
  double loading = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    reading += seconds([&] { return lamina::detail::read_file(path); });
    const double once = seconds(load);
    state.SetIterationTime(once);
    loading += once;
  }
  state.counters["time_over_read"] = loading / reading;
  remove(path);
}

void few_runs(benchmark::internal::Benchmark* runs) {
  runs->UseManualTime()->Iterations(8)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(load_200_mb, gemm, Form::gemm)->Apply(few_runs);
BENCHMARK_CAPTURE(load_200_mb, matmul, Form::matmul)->Apply(few_runs);
BENCHMARK_CAPTURE(load_200_mb, matmul_float_data, Form::matmul_float_data)->Apply(few_runs);

}  // namespace
