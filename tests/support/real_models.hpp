// The real models under LAMINA_MODEL_DIR. Each folder has a model.onnx, and a case.json that names .npy files
// of inputs and right answers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <lamina/model/numbers.hpp>
#include <lamina/onnx/options.hpp>

#include "support/catch.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace lamina::test {

struct RealModel {
  using Files = std::map<std::string, std::filesystem::path>;

  std::string name;
  std::filesystem::path file;
  Files inputs;
  Files outputs;
  /// A clear refusal is right too.
  bool may_refuse;
  /// For inputs with a free length.
  InputShapes shapes = {};
  /// In place of `real_model_tolerance`.
  std::optional<double> tolerance = {};
};

/// The object of strings under `key`, as files in `folder`.
inline RealModel::Files files_under(const std::string& json, const std::string& key,
                                    const std::filesystem::path& folder) {
  std::size_t next = json.find('{', json.find('"' + key + '"'));
  const std::size_t end = json.find('}', next);
  const auto next_string = [&] {
    const std::size_t first = json.find('"', next) + 1;
    next = json.find('"', first) + 1;
    return json.substr(first, next - 1 - first);
  };
  RealModel::Files files;
  while (json.find('"', next) < end) {
    const std::string name = next_string();
    files[name] = folder / next_string();
  }
  return files;
}

/// The object of lists under "example_shapes", if there is one.
inline InputShapes shapes_in(const std::string& json) {
  InputShapes shapes;
  std::size_t next = json.find('{', json.find("\"example_shapes\""));
  for (const std::size_t end = json.find('}', next); json.find('"', next) < end;) {
    const std::size_t first = json.find('"', next) + 1;
    std::vector<std::size_t>& shape = shapes[json.substr(first, json.find('"', first) - first)];
    next = json.find('[', first);
    std::istringstream list{json.substr(next, json.find(']', next) - next)};
    char mark = 0;
    for (std::size_t length = 0; list >> mark >> length;) shape.push_back(length);
  }
  return shapes;
}

/// Those under `root`, by name.
inline std::vector<RealModel> real_models_in(const std::filesystem::path& root) {
  std::vector<RealModel> models;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator{root}) {
    if (!exists(folder / "case.json")) continue;
    const std::string json = read_file(folder / "case.json");
    models.push_back({folder.filename().string(), folder / "model.onnx", files_under(json, "inputs", folder),
                      files_under(json, "outputs", folder),
                      json.find("\"may_refuse\": true") != std::string::npos, shapes_in(json)});
    if (const std::size_t key = json.find("\"tolerance\""); key != std::string::npos)
      models.back().tolerance = std::stod(json.substr(json.find(':', key) + 1));
  }
  REQUIRE(!models.empty());
  std::sort(models.begin(), models.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return models;
}

/// Without LAMINA_MODEL_DIR there are none, and the running test counts as skipped.
inline std::vector<RealModel> real_models() {
  if (const auto root = model_dir()) return real_models_in(*root);
  report_skip("LAMINA_MODEL_DIR is not set");
  return {};
}

/// The numbers of a little-endian .npy file in C order.
inline std::vector<double> npy_numbers(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  const std::size_t start = bytes.find('\n', bytes.find('}', bytes.find("'shape'"))) + 1;
  const std::string code = bytes.substr(bytes.find("'descr': '") + 11, 2);
  const std::vector<std::string> codes{"b1", "i1", "u1", "i2", "u2", "i4",
                                       "u4", "i8", "u8", "f2", "f4", "f8"};
  const auto found = std::find(codes.begin(), codes.end(), code);
  if (found == codes.end() || bytes.find("'fortran_order': False") > start)
    throw std::runtime_error("cannot read " + path.string());
  const auto type = static_cast<ElementType>(found - codes.begin());
  const auto* data = reinterpret_cast<const std::byte*>(bytes.data() + start);
  return Numbers{ConstElements{data, (bytes.size() - start) / size_of(type), type}}.to_vector();
}

/// The largest error that still matches, relative to the largest right answer of an output.
inline double real_model_tolerance(ElementType precision) {
  if (precision == ElementType::float16) return 5e-3;
  return precision == ElementType::float32 ? 1e-4 : 1e-10;
}

}  // namespace lamina::test
