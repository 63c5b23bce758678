#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

#include <lamina/onnx.hpp>

#include "run_tool.hpp"
#include "support/catch.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;

/// A folder with two models and inputs for them.
struct ToolFolder : TempDir {
  ToolFolder() {
    Model chain{2};
    chain.dense(2, {1, 1, 1, -1}, {0.5, 0}, Activation::relu);
    save_onnx(chain, *this / "chain.onnx");
    write_file(*this / "x.csv", "a,b\n3,1\n1,2\n");

    Model pair;
    const Value x = pair.input("x", 2);
    const Value index = pair.input("index", 1, ElementType::int64);
    pair.output("total", pair.reduce(Reduction::sum, x))
        .output("/entry/0", pair.lookup(index, {10, 20, 30}, 1));
    save_onnx(pair, *this / "pair.onnx");
    write_file(*this / "index.csv", "2\n0\n");
  }

  [[nodiscard]] std::string output_of(const std::string& arguments) const {
    const ToolResult result = run_tool(*this, arguments);
    INFO(arguments << '\n' << result.err);
    CHECK(result.status == 0);
    return result.out;
  }

  void check_failure(const std::string& arguments, int status, const std::string& message) const {
    const ToolResult result = run_tool(*this, arguments);
    CAPTURE(arguments);
    CHECK(result.status == status);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, Catch::Matchers::StartsWith("lamina: ") && ContainsSubstring(message));
    CHECK(std::count(result.err.begin(), result.err.end(), '\n') == 1);
  }

  [[nodiscard]] std::ptrdiff_t file_count() const {
    return std::distance(std::filesystem::directory_iterator{path()}, {});
  }
};

}  // namespace lamina::test
