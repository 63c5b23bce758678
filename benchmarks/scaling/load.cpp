// Loading a model of 200 MB, beside reading its file into memory. The targets: under 3 times the time of the
// read, and a peak of under 2.5 times the file's size.
#include <lamina/base/file.hpp>
#include <lamina/onnx.hpp>
#include <lamina/onnx/format/encode.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "cost.hpp"
#include "support/files.hpp"
#include "support/workloads.hpp"

namespace lamina::bench {
namespace {

namespace onnx = detail::onnx;
using detail::cat;

constexpr std::size_t width = 2048;
constexpr int layers = 12;

/// As PyTorch stores a layer (used in place), as Keras does (transposed), and as scikit-learn does.
enum class Form : std::uint8_t { gemm, matmul, matmul_float_data };

void write_model(const std::filesystem::path& path, Form form, const std::vector<float>& weights) {
  const auto field =
      form == Form::matmul_float_data ? onnx::TensorField::float_data : onnx::TensorField::raw_data;
  const std::int64_t type = onnx::code_of(ElementType::float32);
  onnx::Message graph;
  for (int i = 0; i < layers; ++i) {
    const onnx::Texts inputs{cat('x', i), cat('w', i)};
    const onnx::Texts outputs{cat('x', i + 1)};
    graph.nested(
        onnx::GraphField::initializer,
        onnx::tensor_head(inputs[1], type, {width, width}).text(field, onnx::as_text(elements_of(weights))));
    graph.nested(onnx::GraphField::node,
                 form == Form::gemm
                     ? onnx::encode_node("Gemm", inputs, outputs, {onnx::integer_attribute("transB", 1)})
                     : onnx::encode_node("MatMul", inputs, outputs));
  }
  graph.nested(onnx::GraphField::input, onnx::encode_value_info("x0", type, {onnx::any_length, width}));
  graph.nested(onnx::GraphField::output,
               onnx::encode_value_info(cat('x', layers), type, {onnx::any_length, width}));
  detail::AtomicFile file{path};
  file.write(onnx::model_head(18).nested(onnx::ModelField::graph, graph).bytes());
  file.commit();
}

/// Loads and reads take turns, so that both meet the same machine. The read is into a std::string.
void load_200_mb(Case& c, Form form) {
  c.runs_on("host CPU");
  const test::TempDir folder;
  const std::filesystem::path path = folder / "model.onnx";
  const std::vector<float> weights = noise<float>(width * width, 1);
  write_model(path, form, weights);
  Model model;
  const auto load = [&] { model = load_onnx(path); };
  c.report("memory_over_file", peak_bytes(load) / static_cast<double>(file_size(path)));
  const double second_weight = model.graph().nodes().back().numbers[1];

  std::array<double, 7> reads{};
  std::array<double, 7> loads{};
  for (std::size_t i = 0; i < loads.size(); ++i) {
    model = {};
    std::string bytes;
    reads[i] = seconds_of([&] { bytes = detail::read_file(path); });
    loads[i] = seconds_of(load);
  }
  c.check(std::abs(second_weight - weights[form == Form::gemm ? 1 : width]), 0);
  std::sort(reads.begin(), reads.end());
  std::sort(loads.begin(), loads.end());
  c.report("read_us", reads[reads.size() / 2] * 1e6);
  c.set_seconds(loads[loads.size() / 2]);
}

const Cases load_cases{[] {
  add_case("load/gemm/lamina", [](Case& c) { load_200_mb(c, Form::gemm); });
  add_case("load/matmul/lamina", [](Case& c) { load_200_mb(c, Form::matmul); });
  add_case("load/typed/lamina", [](Case& c) { load_200_mb(c, Form::matmul_float_data); });
}};

}  // namespace
}  // namespace lamina::bench
