#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>
#include <lamina/reference.hpp>

#include "run_tool.hpp"
#include "support/catch.hpp"

namespace lamina::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A folder with XOR's rows. Every command trains the same shapes, so that the kernels are built once.
struct XorFolder : TempDir {
  XorFolder() {
    write_file(*this / "x.csv", "a,b\n0,0\n0,1\n1,0\n1,1\n");
    write_file(*this / "labels.csv", "0\n1\n1\n0\n");
    write_file(*this / "rows.csv", "1,0\n0,1\n0,1\n1,0\n");
  }

  [[nodiscard]] ToolResult train(const std::string& arguments) const {
    return run_tool(*this, "train x.csv " + arguments + " -o out.onnx");
  }

  [[nodiscard]] std::vector<double> answers() const {
    return reference(load_onnx(*this / "out.onnx"), {0, 0, 0, 1, 1, 0, 1, 1});
  }

  [[nodiscard]] bool has_learned() const {
    const std::vector<double> y = answers();
    return y[0] > y[1] && y[2] < y[3] && y[4] < y[5] && y[6] > y[7];
  }

  [[nodiscard]] long history_lines() const {
    const std::string text = read_file(*this / "history.csv");
    return static_cast<long>(std::count(text.begin(), text.end(), '\n'));
  }
};

}  // namespace

TEST_CASE("train learns XOR with each optimizer, from class numbers and from rows") {
  const XorFolder folder;
  for (const std::string way :
       {"labels.csv", "labels.csv --optimizer rprop --loss mse", "rows.csv --optimizer backprop",
        "rows.csv --optimizer manhattan --loss cross-entropy"}) {
    const ToolResult result = folder.train(way + " --layers 2,6,2 --epochs 1000");
    INFO(way << ": " << result.err);
    REQUIRE(result.status == 0);
    CHECK_THAT(result.out, ContainsSubstring("epoch 1000 of 1000"));
    CHECK(folder.has_learned());
  }
}

TEST_CASE("train learns in half, and saves the weights in float") {
  const XorFolder folder;
  REQUIRE(folder.train("labels.csv --layers 2,6,2 --epochs 300 --rate 0.05 --precision half").status == 0);
  CHECK(folder.has_learned());
  CHECK(load_onnx(folder / "out.onnx").precision() == ElementType::float32);
}

TEST_CASE("train writes its history, and goes on from a file") {
  const XorFolder folder;
  REQUIRE(folder
              .train("rows.csv --layers 2,6,2 --epochs 3 --optimizer backprop --history history.csv "
                     "--validation x.csv labels.csv")
              .status == 0);
  const std::string history = read_file(folder / "history.csv");
  CHECK(history.starts_with("epoch,loss,validation_loss\n1,"));
  CHECK(folder.history_lines() == 4);

  // The first loss of the second run is that of the saved weights.
  const std::vector<double> before = folder.answers();
  std::filesystem::rename(folder / "out.onnx", folder / "first.onnx");
  const ToolResult resumed = folder.train("rows.csv --from first.onnx --epochs 1 --history -");
  CHECK(resumed.out == "epoch,loss\n1," + history.substr(history.rfind(',') + 1));
  CHECK(folder.answers() != before);
}

TEST_CASE("Ctrl-C and a hang-up save the last finished epoch") {
  const std::string signal = GENERATE("INT", "HUP");
  const XorFolder folder;
  const ToolResult result =
      run_shell(folder,
                "\"$lamina\" train x.csv labels.csv --layers 2,6,2 --epochs 3000000 --history - -o out.onnx "
                ">history.csv & "
                "while [ ! -s history.csv ] && kill -0 $!; do sleep 0.05; done; kill -" +
                    signal + " $!; wait $!");
  REQUIRE(result.status == 0);
  const std::string epochs = std::to_string(folder.history_lines() - 1);
  CHECK_THAT(result.err, ContainsSubstring("Interrupted") && ContainsSubstring("epoch " + epochs + " of"));
  const std::vector<double> saved = folder.answers();
  REQUIRE(folder.train("labels.csv --layers 2,6,2 --epochs " + epochs).status == 0);
  CHECK(folder.answers() == saved);
}

TEST_CASE("train saves its model when the history can no longer be written") {
  const XorFolder folder;
  const std::string train =
      "\"$lamina\" train x.csv labels.csv --layers 2,6,2 --epochs 3000000 -o out.onnx --history ";
  const ToolResult piped = run_shell(folder, "{ " + train + "-; echo status $? >&2; } | head -n 2");
  CHECK(piped.out.starts_with("epoch,loss\n1,"));
  CHECK_THAT(piped.err, ContainsSubstring("Interrupted. Saved") && ContainsSubstring("status 0"));
  CHECK(folder.answers().size() == 8);

  std::filesystem::remove(folder / "out.onnx");
  const ToolResult full = run_shell(folder, train + "/dev/full");
  CHECK(full.status == 1);
  CHECK_THAT(full.err, ContainsSubstring("weights are in out.onnx"));
  CHECK(folder.answers().size() == 8);
}

TEST_CASE("train stops at a loss that is not finite, and saves the last good weights") {
  const XorFolder folder;
  const ToolResult result =
      folder.train("rows.csv --layers 2,6,2 --optimizer backprop --rate 1e6 --epochs 100");
  CHECK(result.status == 1);
  CHECK_THAT(result.err, ContainsSubstring("stopped being finite"));
  for (const double answer : folder.answers()) CHECK(std::isfinite(answer));
}

TEST_CASE("train names the bad row, and writes nothing") {
  const XorFolder folder;
  const auto refusal = [&](const std::string& targets) {
    write_file(folder / "y.csv", targets);
    const ToolResult result = folder.train("y.csv --layers 2,6,2 --history history.csv");
    CHECK(result.status == 1);
    return result.err;
  };
  CHECK_THAT(refusal("0\n1\n1\n"), ContainsSubstring("row 3 ") && ContainsSubstring("no target"));
  CHECK_THAT(refusal("0\n1\n2\n0\n"), ContainsSubstring("row 2 of y.csv") && ContainsSubstring("label 2"));
  CHECK_THAT(refusal("1,0\n0,nan\n0,1\n1,0\n"), ContainsSubstring("row 1 ") && ContainsSubstring("NaN"));
  CHECK_THAT(refusal("1,0,0\n0,1,0\n0,1,0\n1,0,0\n"), ContainsSubstring("3 columns"));
  CHECK(!std::filesystem::exists(folder / "out.onnx"));
  CHECK(!std::filesystem::exists(folder / "history.csv"));
  CHECK(run_tool(folder, "train x.csv labels.csv --layers 2,6,2 -o absent/out.onnx").status == 1);
}

TEST_CASE("train refuses wrong usage") {
  const XorFolder folder;
  for (const std::string wrong :
       {"", "--layers 2", "--layers 2,0,2", "--layers 2,2 --from out.onnx", "--layers 2,2 --precision int",
        "--layers 2,2 --grow 2", "--layers 2,2 --rate=-1", "--layers 2,2 --optimizer newton",
        "--layers 2,2 --epochs 0"}) {
    INFO(wrong);
    CHECK(folder.train("labels.csv " + wrong).status == 2);
  }
}

}  // namespace lamina::test
