// From a table as people keep it to a model, and from that to predictions.
#include <cmath>
#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

#include "tool_folder.hpp"

namespace lamina::test {
namespace {

/// Both targets follow from a raw number and a category. Only one of them is a feature at a time.
struct TableFolder : ToolFolder {
  TableFolder() {
    std::ostringstream table;
    table << ",id,pay,site,band,cost,rank\n";
    for (int row = 0; row < 300; ++row) {
      const int pay = 20'000 + row * 37 % 300 * 200;
      const bool is_north = row % 2 == 0;
      const bool is_high = pay > (is_north ? 35'000 : 65'000);
      table << row << ",C" << row << ',' << pay << (is_north ? ",north," : ",south,")
            << (is_high ? "high," : "low,") << 2 * pay + (is_north ? 30'000 : 0) << ',' << (is_high ? 7 : 3)
            << '\n';
    }
    write_file(*this / "table.csv", table.str());
    write_file(*this / "new.csv", "SITE;note;Pay\nnorth;=1+1;50000\nsouth;-1,5;50000\n");
  }
};

}  // namespace

TEST_CASE_METHOD(TableFolder, "train learns classes from one table, and run finds its columns by name") {
  const std::string report =
      output_of("train table.csv --target Band --ignore id,cost,rank --layers 8 --rate 0.02 -o m.onnx");
  CHECK_THAT(report, ContainsSubstring("from 2 columns of 300 rows, with layers of 3, 8, 2") &&
                         ContainsSubstring("On 60 rows held out") && ContainsSubstring("always guessing"));
  CHECK(std::stod(report.substr(report.find("accuracy of ") + 12)) >= 95);

  const std::string predictions = output_of("run m.onnx new.csv --keep note");
  CHECK(predictions.starts_with("\"note\",\"band\",\"high\",\"low\"\n\"'=1+1\",\"high\","));
  CHECK_THAT(predictions, ContainsSubstring("\n\"-1,5\",\"low\","));
  write_file(*this / "odd.csv", "pay,site\n1,north\n2,west\n");
  check_failure("run m.onnx odd.csv", 1, "line 3, column 2: the model never saw the category \"west\"");
  check_failure("run m.onnx new.csv --keep note -o band=y.npy", 1, "--keep");

  CHECK_THAT(
      output_of("train table.csv --target rank --ignore id,cost,band --layers 3,8,2 --epochs 1 -o m.onnx"),
      ContainsSubstring("(classes \"3\", \"7\")") && ContainsSubstring("layers of 3, 8, 2"));
}

TEST_CASE_METHOD(TableFolder, "train learns a number in its own units, and imputes on request") {
  CHECK_THAT(output_of("train table.csv --target cost --ignore id,band,rank --layers 8 --rate 0.02 "
                       "--empty-as-nan -o m.onnx"),
             ContainsSubstring("always guessing the mean"));
  const Model model = load_onnx(*this / "m.onnx");
  CHECK(model.inputs().at(0).columns == std::vector<std::string>{"pay"});
  CHECK(model.inputs().at(1).labels == std::vector<std::string>{"north", "south"});
  std::vector<double> costs(3);
  reference(model, {{"input", std::vector{30'000.0, 70'000.0, std::nan("")}}, {"site", std::vector{0, 1, 1}}},
            {{"cost", costs}});
  CHECK_THAT(costs[0], Catch::Matchers::WithinRel(90'000, 0.02));
  CHECK_THAT(costs[1], Catch::Matchers::WithinRel(140'000, 0.02));
  CHECK_THAT(costs[2], Catch::Matchers::WithinRel(100'000, 0.05));  // at the mean of the training rows
}

TEST_CASE_METHOD(TableFolder, "train says what is wrong with a table") {
  const auto check_table = [&](const std::string& text, const std::string& message) {
    write_file(*this / "bad.csv", text);
    check_failure("train bad.csv --target y -o m.onnx", 1, message);
  };
  check_failure("train table.csv --target band -o m.onnx", 1,
                "looks like an id; leave it out with --ignore id");
  check_failure("train table.csv --target band --ignore di -o m.onnx", 1, "no column is named \"di\"");
  check_table("x,z\n1,2\n", "no column is named \"y\"");
  check_table("x,y\n1,a\n2,b\n4O,a\n", "line 4, column 1: \"4O\" is not a number");
  check_table("x,y\n1,a\n2,\n", "line 3, column 2: the target is missing");
  check_table("x,y\n1,a\n,b\n", "--empty-as-nan");
  check_table("x,y\n1,a\n2,a\n", "another class");
  check_table("x,x,y\n1,2,a\n", "another column is named \"x\"");
  check_table("x,y\n1,caf\xe9\n", "UTF-8");
  check_table("y\na\n", "no column is left");
  check_table("x,y\n", "no row");
  check_failure("train table.csv -o m.onnx", 2, "--target");
  check_failure("train table.csv x.csv --target band -o m.onnx", 2, "--target");
}

TEST_CASE_METHOD(ToolFolder, "a model from two files carries the names of its columns") {
  write_file(*this / "x.csv", "a,b\n0,0\n0,1\n1,0\n1,1\n");
  write_file(*this / "y.csv", ",label\n0,0\n1,1\n2,1\n3,0\n");
  CHECK_THAT(output_of("train x.csv y.csv --layers 2,6,2 --epochs 1 -o m.onnx"), ContainsSubstring("Saved"));
  write_file(*this / "swapped.csv", "b,a\n0,0\n1,0\n0,1\n1,1\n");
  write_file(*this / "bare.csv", "0,0\n0,1\n1,0\n1,1\n");
  const std::string expected = output_of("run m.onnx bare.csv");
  CHECK(output_of("run m.onnx swapped.csv") == expected);
  CHECK(output_of("run m.onnx swapped.csv --by-position") != expected);
}

}  // namespace lamina::test
