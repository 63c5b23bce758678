#include <filesystem>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>

#include "support/catch.hpp"
#include "support/real_models.hpp"
#include "tables.hpp"
#include "tool_folder.hpp"

namespace lamina::test {

TEST_CASE_METHOD(ToolFolder, "run reads and writes each format") {
  const std::string answer = "4.5,2\n3.5,0\n";
  write_file(*this / "x.npy", npy_file("=i2", "(2, 2)", bytes_of<short>({3, 1, 1, 2})));
  CHECK(output_of("run chain.onnx x.csv") == answer);
  CHECK(output_of("run chain.onnx - < x.npy") == answer);
  CHECK(run_shell(*this, "cat x.csv | \"$lamina\" run chain.onnx -").out == answer);
  CHECK(run_shell(*this, "cat chain.onnx | \"$lamina\" run /dev/stdin x.csv").out == answer);
  CHECK(output_of("run - x.csv < chain.onnx") == answer);
  CHECK(output_of("run chain.onnx x.csv --column-names") == "\"output[0]\",\"output[1]\"\n" + answer);

  CHECK(output_of("run chain.onnx -o y.npy x.npy").empty());
  CHECK(npy_numbers(*this / "y.npy") == std::vector{4.5, 2.0, 3.5, 0.0});
  CHECK(output_of("run chain.onnx x.npy -o y.npy --precision half").empty());
  CHECK_THAT(read_file(*this / "y.npy"), ContainsSubstring("f2'"));

  std::filesystem::create_directory(*this / "rate=1");
  CHECK(output_of("run chain.onnx x.csv -o rate=1/y.csv").empty());
  CHECK(read_file(*this / "rate=1/y.csv") == answer);
  write_file(*this / "log", "earlier\n");
  CHECK(output_of("run chain.onnx x.csv -o /dev/stdout >> log").empty());
  CHECK(read_file(*this / "log") == "earlier\n" + answer);
}

TEST_CASE_METHOD(ToolFolder, "run takes named inputs and outputs") {
  const std::string inputs = "run pair.onnx -i index=index.csv -i x=x.csv ";
  CHECK(output_of(inputs) == "\"total\",\"/entry/0\"\n4,30\n3,10\n");
  CHECK(output_of(inputs + "-o /entry/0=entry.npy -o total=-") == "4\n3\n");
  CHECK(npy_numbers(*this / "entry.npy") == std::vector{30.0, 10.0});
  CHECK(output_of("run pair.onnx -i x=x.csv -i index=absent.csv -o total=-") == "4\n3\n");
}

TEST_CASE_METHOD(ToolFolder, "a given shape is checked against the model's input") {
  CHECK(output_of("run chain.onnx --shape input=1,2 x.csv") == "4.5,2\n3.5,0\n");
  CHECK_THAT(run_tool(*this, "inspect chain.onnx --shape input=1,3").err, ContainsSubstring("[batch, 2]"));
  for (const std::string shape : {"1,2", "input=1,,2", "input=1,-2", "input=1,2 --shape input=1,2"})
    CHECK_THAT(run_tool(*this, "inspect chain.onnx --shape " + shape).err, ContainsSubstring("--shape: "));
}

TEST_CASE_METHOD(ToolFolder, "run streams any number of rows") {
  write_file(*this / "none.csv", "a,b\n");
  CHECK(output_of("run chain.onnx none.csv -o y.npy").empty());
  CHECK_THAT(read_file(*this / "y.npy"), ContainsSubstring("(0, 2)"));

  std::vector<float> x;
  std::vector<double> expected;
  for (int row = 0; row < 140'001; ++row) {  // two batches and a part
    x.insert(x.end(), {static_cast<float>(row), 0});
    expected.insert(expected.end(), {row + 0.5, row + 0.0});
  }
  write_file(*this / "x.npy", npy_file("=f4", "(140001, 2)", bytes_of(x)));
  CHECK(output_of("run chain.onnx x.npy -o y.npy").empty());
  CHECK((npy_numbers(*this / "y.npy") == expected));
}

TEST_CASE_METHOD(ToolFolder, "a failed run gives one message and leaves the output as it was") {
  std::string late = "a,b\n";
  for (int row = 0; row < 70'000; ++row) late += "1,2\n";
  write_file(*this / "late.csv", late + "1,x\n");
  write_file(*this / "far.csv", "0\n3\n");
  write_file(*this / "short.csv", "0\n");
  write_file(*this / "y.csv", "old");
  const std::ptrdiff_t files = file_count();

  check_failure("run chain.onnx late.csv -o y.csv", 1, "late.csv: line 70002, column 2");
  check_failure("run chain.onnx absent.csv -o y.csv", 1, "absent.csv");
  check_failure("run x.csv x.csv -o y.csv", 1, "x.csv");
  check_failure("run chain.onnx x.csv -o y.csv --device no-such-device", 1, "no-such-device");
  check_failure("run chain.onnx x.csv -o absent/y.csv", 1, "absent/y.csv");
  check_failure("run chain.onnx x.csv -o typo=y.csv", 1, "typo");
  check_failure("run pair.onnx x.csv -o y.csv", 1, "-i NAME=FILE");
  check_failure("run pair.onnx -i x=x.csv -o y.csv", 1, "-i index=FILE");
  check_failure("run pair.onnx -i x=x.csv -i typo=index.csv -o y.csv", 1, "no input \"typo\"");
  check_failure("run pair.onnx -i x=x.csv -i index=short.csv -o y.csv", 1, "short.csv ends after 1 row");
  check_failure("run pair.onnx -i x=x.csv -i index=far.csv -o y.csv", 1, "row 1: the index 3");
  CHECK(read_file(*this / "y.csv") == "old");
  CHECK(file_count() == files);
}

TEST_CASE_METHOD(ToolFolder, "wrong usage has exit status 2") {
  CHECK(run_tool(*this, "").status == 2);
  check_failure("rnu", 2, "rnu");
  check_failure("run chain.onnx", 2, "INPUT");
  check_failure("run chain.onnx x.csv --precision quad", 2, "quad");
  check_failure("run chain.onnx x.csv -o a.csv -o b.csv", 2, "NAME=FILE");
  check_failure("run chain.onnx -i input=", 2, "NAME=FILE");
  check_failure("run pair.onnx -i x=x.csv -i x=x.csv", 2, "twice");
  check_failure("run pair.onnx -i x=- -i index=-", 2, "standard input");
  check_failure("run - - < chain.onnx", 2, "standard input");
  check_failure("bench chain.onnx --rows 0", 2, "--rows");
  check_failure("tune chain.onnx --seconds nan", 2, "--seconds");
  CHECK_THAT(output_of("run --help"), ContainsSubstring("--empty-as-nan"));
}

TEST_CASE_METHOD(ToolFolder, "devices, inspect, bench and tune report on the model and the device") {
  CHECK_THAT(output_of("devices"), ContainsSubstring("is the default"));
  CHECK_THAT(output_of("inspect chain.onnx --rows 2"),
             ContainsSubstring("6 parameters in float32") && ContainsSubstring("input  [rows, 2]  float32") &&
                 ContainsSubstring("then relu") && ContainsSubstring("Kernels for 2 rows: 1 launch"));
  CHECK_THAT(output_of("bench chain.onnx --rows 2,1 --seconds 0.01"),
             ContainsSubstring("differs from the CPU's by") && ContainsSubstring("speed-up") &&
                 ContainsSubstring("The device "));
  const ScopedEnv cache{"LAMINA_CACHE_DIR", (*this / "cache").string()};
  CHECK_THAT(output_of("tune chain.onnx --rows 2 --seconds 0.01"),
             ContainsSubstring("2 rows: ") && ContainsSubstring(" tried"));
}

TEST_CASE_METHOD(ToolFolder, "doctor checks each strategy and times the device, and names no path") {
  const std::string report = output_of("doctor --precision float");
  for (const char* part : {"float32 gemv: ok (", "float32 pointwise: ok (", "float32 panels: ok (",
                           "float32 512-512-512, 1 row: ", "All results were right."})
    CHECK_THAT(report, ContainsSubstring(part));
  CHECK_THAT(report, !ContainsSubstring(" /") && !ContainsSubstring("float16"));
}

TEST_CASE_METHOD(ToolFolder, "without a device, the tool says what to install, and still inspects") {
  std::filesystem::create_directory(*this / "vendors");
  const ScopedEnv vendors{"OCL_ICD_VENDORS", (*this / "vendors").string()};
  const ScopedEnv libraries{"OCL_ICD_FILENAMES", std::nullopt};
  check_failure("devices", 1, "install");
  check_failure("run chain.onnx x.csv", 1, "install");
  CHECK_THAT(output_of("inspect pair.onnx --only total"),
             ContainsSubstring("not needed") && ContainsSubstring("no OpenCL device"));
}

}  // namespace lamina::test
