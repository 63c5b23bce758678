// ONNX's own test cases: folders with a model.onnx, and its inputs and outputs as TensorProto files.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <lamina/onnx/format/stored_tensor.hpp>

#include "onnx/file_builder.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {

struct StoredArray {
  onnx::Shape shape;
  std::vector<double> numbers;
};

inline StoredArray read_stored_array(const std::filesystem::path& path) {
  const onnx::SharedBytes bytes = onnx::share(read_file(path));
  const OnnxOptions options;
  onnx::Workspace workspace;
  onnx::Storage storage{bytes, std::nullopt, options, workspace};
  const onnx::Tensor tensor = onnx::decode_tensor(bytes.view, storage, workspace);
  return {tensor.shape, tensor.numbers.to_vector()};
}

/// Whether `got` holds the `rows` examples of `expected`, if its batch is on `axis`. ONNX's own tolerance.
inline bool matches_along(const std::vector<double>& got, const StoredArray& expected, std::size_t rows,
                          std::size_t axis) {
  if (rows == 0) return expected.numbers.empty();
  const std::size_t run = onnx::product(expected.shape, axis) / rows;
  if (got.size() != expected.numbers.size() || (rows > 1 && expected.shape[axis] % rows != 0)) return false;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double ours = got[i / run % rows * (got.size() / rows) + i / (run * rows) * run + i % run];
    const double theirs = expected.numbers[i];
    const bool close = std::isfinite(theirs) && std::abs(ours - theirs) <= 1e-6 + 1e-3 * std::abs(theirs);
    if (!close && ours != theirs && !(std::isnan(ours) && std::isnan(theirs))) return false;
  }
  return true;
}

class NodeCase {
 public:
  explicit NodeCase(const std::filesystem::path& folder)
      : data_(folder / "test_data_set_0"),
        bytes_(read_file(folder / "model.onnx")),
        file_(onnx::MessageParser{}.model(bytes_)) {}

  NodeCase(const NodeCase&) = delete;
  NodeCase& operator=(const NodeCase&) = delete;

  /// With every output requested, and the later inputs made constants. Nothing if it is refused.
  [[nodiscard]] std::optional<Model> load() const {
    std::string graph{onnx::bytes_in(bytes_, onnx::ModelField::graph)};
    for (std::size_t i = 1; i < file_.graph.inputs.size() && exists(data_file("input", i)); ++i) {
      const std::string tensor =
          read_file(data_file("input", i)) +
          onnx::Message{}.text(onnx::TensorField::name, file_.graph.inputs[i].name).bytes();
      graph += onnx::Message{}.text(onnx::GraphField::initializer, tensor).bytes();
    }
    onnx::Message model = onnx::Message{}.text(onnx::ModelField::graph, graph);
    for (const std::string_view opset : onnx::all_bytes_in(bytes_, onnx::ModelField::opset_import))
      model.text(onnx::ModelField::opset_import, opset);
    try {
      return load_bytes(model.bytes(), {.outputs = {file_.graph.outputs.begin(), file_.graph.outputs.end()}});
    } catch (const ModelError&) {
      return std::nullopt;
    }
  }

  /// As rows. Only a whole sequence has its batch on another axis than the first.
  [[nodiscard]] Table inputs(const Model& model) const {
    const Port& port = model.inputs().front();
    const StoredArray stored = read_stored_array(data_file("input", 0));
    const onnx::NodeMessage& node = file_.graph.nodes.front();
    const bool is_time_first = (node.op_type == "RNN" || node.op_type == "GRU" || node.op_type == "LSTM") &&
                               std::none_of(node.attributes.begin(), node.attributes.end(),
                                            [](const auto& each) { return each.name == "layout"; });
    if (!is_time_first) return {{port.name, stored.numbers}};
    const std::size_t rows = stored.numbers.size() / port.width;
    const std::size_t run = stored.shape.back();
    std::vector<double> numbers(stored.numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i / run % rows * port.width + i / (run * rows) * run + i % run] = stored.numbers[i];
    return {{port.name, numbers}};
  }

  [[nodiscard]] bool is_answered_by(const Model& model, const Table& outputs) const {
    for (std::size_t i = 0; i < model.outputs().size(); ++i) {
      const std::vector<double>& got = outputs.at(model.outputs()[i].name);
      const StoredArray expected = read_stored_array(data_file("output", i));
      const std::size_t rows = got.size() / model.outputs()[i].width;
      const onnx::Indices axes = onnx::counting(0, rows == 1 ? 1 : expected.shape.size());
      const auto matches = [&](std::size_t axis) { return matches_along(got, expected, rows, axis); };
      if (std::none_of(axes.begin(), axes.end(), matches)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] std::filesystem::path data_file(std::string_view side, std::size_t index) const {
    return data_ / detail::cat(side, '_', index, ".pb");
  }

  std::filesystem::path data_;
  std::string bytes_;
  onnx::ModelMessage file_;
};

/// Where Debian's libonnx-testdata puts the cases, unless LAMINA_ONNX_TESTDATA names another folder.
inline std::filesystem::path node_case_root() {
  return get_env("LAMINA_ONNX_TESTDATA").value_or("/usr/share/libonnx-testdata/data");
}

}  // namespace lamina::test
