// The real models under LAMINA_MODEL_DIR. Each folder has a model.onnx, and a case.json that names .npy files
// of inputs and right answers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <lamina/model/numbers.hpp>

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

/// All of them, by name. Without LAMINA_MODEL_DIR there are none, and the running test counts as skipped.
inline std::vector<RealModel> real_models() {
  const auto root = model_dir();
  if (!root) {
    report_skip("LAMINA_MODEL_DIR is not set");
    return {};
  }
  std::vector<RealModel> models;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator{*root}) {
    if (!exists(folder / "case.json")) continue;
    const std::string json = read_file(folder / "case.json");
    models.push_back({folder.filename().string(), folder / "model.onnx", files_under(json, "inputs", folder),
                      files_under(json, "outputs", folder),
                      json.find("\"may_refuse\": true") != std::string::npos});
  }
  REQUIRE(!models.empty());
  std::sort(models.begin(), models.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return models;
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
  return Numbers{detail::ConstElements{data, (bytes.size() - start) / size_of(type), type}}.to_vector();
}

/// The largest error that still matches, relative to the largest right answer of an output.
inline double real_model_tolerance(ElementType precision) {
  if (precision == ElementType::float16) return 5e-3;
  return precision == ElementType::float32 ? 1e-4 : 1e-10;
}

}  // namespace lamina::test
