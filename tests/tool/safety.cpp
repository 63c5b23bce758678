// No lost file, and no output in the place of another.
#include <filesystem>
#include <string>

#include "onnx/file_builder.hpp"
#include "tool_folder.hpp"

namespace lamina::test {

namespace fs = std::filesystem;

TEST_CASE_METHOD(ToolFolder, "no command writes over an input, by any path") {
  fs::create_directory(*this / "inner");
  fs::create_directory_symlink(".", *this / "here");
  fs::create_symlink("x.csv", *this / "soft.csv");
  fs::create_hard_link(*this / "x.csv", *this / "hard.csv");
  fs::create_symlink("chain.onnx", *this / "model");
  const std::string rows = read_file(*this / "x.csv");
  const std::string model = read_file(*this / "chain.onnx");

  const std::string train = "train --layers 2,2 ";
  for (const std::string path :
       {"x.csv", "./inner/../x.csv", "here/x.csv", "soft.csv", "hard.csv", "\"$PWD\"/x.csv"}) {
    check_failure("run chain.onnx x.csv -o " + path, 1, "same file as an input");
    check_failure(train + "x.csv index.csv -o " + path, 1, "same file as the training data");
  }
  for (const std::string& command :
       {std::string{"run chain.onnx x.csv -o model"}, std::string{"run chain.onnx - -o x.csv < x.csv"},
        std::string{"run - x.csv -o model < chain.onnx"}, std::string{"run chain.onnx x.csv >> x.csv"},
        std::string{"run pair.onnx -i x=x.csv -i index=index.csv -o total=index.csv"},
        std::string{"train x.csv index.csv --from chain.onnx -o chain.onnx"},
        train + "index.csv x.csv -o new.onnx --history x.csv",
        train + "index.csv index.csv --validation index.csv x.csv -o soft.csv"}) {
    check_failure(command, 1, "is the same file as");
  }
  CHECK(read_file(*this / "x.csv") == rows);
  CHECK(read_file(*this / "chain.onnx") == model);
}

TEST_CASE_METHOD(ToolFolder, "external data is an input, even where no requested output reads it") {
  onnx::Message weights = float_head("w", {2});
  refer_to_file(weights, "weights", 0, 8);
  const OnnxFile file = x_to_y({batch, 2})
                            .output("z")
                            .initializer(weights)
                            .node("Neg", {"x"}, {"y"})
                            .node("Mul", {"x", "w"}, {"z"});
  write_file(*this / "split.onnx", file.bytes());
  write_file(*this / "weights", "12345678");
  check_failure("run split.onnx x.csv -o y=weights", 1, "external data");
  check_failure("train x.csv x.csv --from split.onnx --only z -o weights", 1, "external data");
  CHECK(read_file(*this / "weights") == "12345678");
}

TEST_CASE_METHOD(ToolFolder, "two results never go to one file by two paths") {
  fs::create_symlink("new.csv", *this / "dangling.csv");
  const std::ptrdiff_t files = file_count();
  const std::string run = "run pair.onnx -i x=x.csv -i index=index.csv ";
  for (const std::string path : {"./new.csv", "dangling.csv"}) {
    check_failure(run + "-o total=new.csv -o /entry/0=" + path, 1, "same file as an output");
    check_failure("train x.csv index.csv --layers 2,3 -o new.csv --history " + path, 1,
                  "same file as the trained model");
  }
  check_failure(run + "-o total=- -o /entry/0=/dev/stdout", 1, "same file");
  CHECK(file_count() == files);
  CHECK(output_of(run + "-o total=- -o /entry/0=-") == "\"total\",\"/entry/0\"\n4,30\n3,10\n");
}

TEST_CASE_METHOD(ToolFolder, "an output that cannot be computed is refused, and a random one is left out") {
  const OnnxFile gated = x_to_y({batch, 2}).output("gate").node("Neg", {"x"}, {"gate"});
  write_file(*this / "experts.onnx", OnnxFile{gated}.node("com.example:Experts", {"x"}, {"y"}).bytes());
  write_file(*this / "sampled.onnx", OnnxFile{gated}.node("RandomNormalLike", {"x"}, {"y"}).bytes());
  for (const std::string command :
       {"run experts.onnx x.csv -o y.npy", "run experts.onnx x.csv", "bench experts.onnx",
        "tune experts.onnx", "train x.csv x.csv --from experts.onnx -o new.onnx"})
    check_failure(command, 1, "cannot compute the output \"y\"");
  CHECK(output_of("run experts.onnx x.csv -o gate=-") == "-3,-1\n-1,-2\n");
  const ToolResult sampled = run_tool(*this, "run sampled.onnx x.csv");
  CHECK(sampled.out == "-3,-1\n-1,-2\n");
  CHECK_THAT(sampled.err, ContainsSubstring("left out the output \"y\""));
}

TEST_CASE_METHOD(ToolFolder, "an interrupted command ends at once, and leaves no file behind") {
  REQUIRE(run_shell(*this, "mkfifo endless").status == 0);
  const std::ptrdiff_t files = file_count();
  const std::string signal = GENERATE("INT", "TERM", "HUP");
  // The input stays open and silent, so the command never comes to a point where it could look for a signal.
  for (const std::string command :
       {"run chain.onnx - -o new.npy", "train - index.csv --layers 2,3 -o model.onnx --history new.csv"}) {
    const ToolResult result = run_shell(
        *this, "exec 3<>endless; yes 1,2 | head -n 17000 >&3 & \"$lamina\" " + command +
                   " <&3 & "
                   "for try in $(seq 600); do ls | grep -q ^new && break; sleep 0.05; done; kill -" +
                   signal + " $!; wait $!");
    CAPTURE(signal, command);
    CHECK(result.status == 1);
    CHECK_THAT(result.err, ContainsSubstring("interrupted"));
    CHECK(file_count() == files);
  }
}

TEST_CASE_METHOD(ToolFolder, "a closed pipe ends a run quietly, and leaves no file behind") {
  std::string rows;
  for (int row = 0; row < 70'000; ++row) rows += "1,2\n";
  write_file(*this / "x.csv", rows);
  write_file(*this / "two.onnx",
             x_to_y({batch, 2}).output("z").node("Neg", {"x"}, {"y"}).node("Abs", {"x"}, {"z"}).bytes());
  const std::ptrdiff_t files = file_count();
  const ToolResult result = run_tool(*this, "run two.onnx x.csv -o y=- -o z=z.csv | head -n 1");
  CHECK(result.out == "-1,-2\n");
  CHECK(result.err.empty());
  CHECK(file_count() == files);
}

}  // namespace lamina::test
