// Models that have been through a file.
#pragma once

#include <lamina/onnx.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {

inline constexpr double saved_tolerance = 1e-6;

inline Model saved_and_loaded(const Model& model) {
  const TempDir folder;
  save_onnx(model, folder / "model.onnx");
  return load_onnx(folder / "model.onnx");
}

inline void check_answers(const Table& got, const Table& expected, double most_error) {
  REQUIRE(got.size() == expected.size());
  for (const auto& [name, values] : expected) {
    INFO("output " << name);
    CHECK(relative_error(got.at(name), values) <= most_error);
  }
}

}  // namespace lamina::test
