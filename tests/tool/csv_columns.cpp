// Which of a file's columns go where: by name, by position, or nowhere.
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "tables.hpp"

namespace lamina::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Texts = std::vector<std::string>;

std::vector<double> read_named(const std::string& text, const Texts& names,
                               const cli::CsvOptions& options = {}) {
  cli::CsvReader reader{source_of(text), {{.name = "x", .width = names.size(), .columns = names}}, options};
  return read_table<double>(reader);
}

}  // namespace

TEST_CASE("named columns are found in any order and case, among others", "[host][csv]") {
  const std::string text =
      GENERATE(as<std::string>{}, "age,net pay\n1,2.5\n3,4\n", "NET PAY,Age\n2.5,1\n4,3\n", "1,2.5\n3,4\n",
               "id,net pay,note,age\nA1,2.5,\"x, y\",1\nA2,4,,3\n", ",net pay,age\n0,2.5,1\n1,4,3\n",
               "Staff by age\nsaved,2024,\n\nnet pay,id,age,\n2.5,a,1,\n4,b,3,\n",
               "# net pay,age\n2.5,1\n4,3\n", "# age,net pay\nnet pay,age\n2.5,1\n4,3\n",
               "net pay,age\nEUR,years\n2.5,1\n4,3\n", "sep=;\nversion;net pay;age\n1.2;2,500;1\n1.3;4;3\n",
               "\"net pay\" \"age\"\n\"r1\" 2.5 1\n\"r2\" 4 3\n", "id,net pay,age\n# a,9,9\nb,2.5,1\nc,4,3\n",
               utf16_file(u"\ufeff\U0001f431\tnet pay\tage\nx\t2.5\t1\ny\t4\t3\n", false));
  CAPTURE(text);
  CHECK(read_named(text, {"age", "net pay"}) == std::vector{1.0, 2.5, 3.0, 4.0});
}

TEST_CASE("names that are numbers, or differ only in case, are matched too", "[host][csv]") {
  CHECK(read_named("2020,2019\n1,2\n", {"2019", "2020"}) == std::vector{2.0, 1.0});
  CHECK(read_named("5,6\n2020,2019\n", {"2019", "2020"}) == std::vector{5.0, 6.0, 2020.0, 2019.0});
  CHECK(read_named("2020,2019\n", {"2019", "2020"}, {.header = false}) == std::vector{2020.0, 2019.0});
  CHECK(read_named("X,x\n1,2\n", {"x", "X"}) == std::vector{2.0, 1.0});
  CHECK(read_named("b,\"5\"\" pipe\"\n1,2\n", {"5\" pipe", "b"}) == std::vector{2.0, 1.0});
}

TEST_CASE("a header that does not settle the columns is refused", "[host][csv]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,c\n1,2\n", "line 1: no column is named \"b\""},
      {"p,q\n1,2\n", "--by-position"},
      {"a,b,a\n1,2,3\n", "columns 1 and 3 are both named \"a\""},
      {"x,1,2\nid,a,b\ny,3,4\n", "line 1 looks like a row"},
      {"id,a,b\nx,1,2\ny, z,3,4\n", "line 3, column 4"},
      {"id,a,b\nx,1,2\n#7,3,4\n", "line 3 may be a comment or a row"},
      {"id,a,b\nx,none,2\ny,3,4\n", "line 2, column 2"}};
  for (const auto& [text, message] : cases) {
    CAPTURE(text);
    CHECK_THROWS_WITH(read_named(text, {"a", "b"}), ContainsSubstring(message));
  }
  CHECK_THROWS_WITH(read_named("x,b\n1,2\n", {"x", "X"}), ContainsSubstring("no column is named \"X\""));
  CHECK(read_named("b,a\n1,2\n", {"a", "b"}, {.by_position = true}) == std::vector{1.0, 2.0});
  CHECK(read_named("id,a,b\n#7,3,4\n", {"a", "b"}, {.has_comments = false}) == std::vector{3.0, 4.0});
}

TEST_CASE("the index of pandas and the row names of R are never data", "[host][csv]") {
  const std::string text = GENERATE(
      as<std::string>{}, ",a,b\n0,1.5,2\n1,3,4\n", ";a;b\n7;1,5;2\n5;3;4\n", ",0,1\n0,1.5,2\n1,3,4\n",
      "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,4\n", "\"\",\"a\",\"b\"\n\"Mazda RX4\",1.5,2\n\"Fiat\",3,4\n",
      "\"a\" \"b\"\n\"1\" 1.5 2\n\"2\" 3 4\n", "Unnamed: 0,a,b\n0,1.5,2\n1,3,4\n");
  CAPTURE(text);
  CHECK(read_csv(text, 2) == std::vector{1.5, 2.0, 3.0, 4.0});
  CHECK(read_csv(text, cli::any_width) == std::vector{1.5, 2.0, 3.0, 4.0});
  CHECK_THROWS_WITH(read_csv(text, 3), ContainsSubstring("column 1 is an index"));
}

TEST_CASE("a first column of data may lack a name, and a last name may lack data", "[host][csv]") {
  CHECK(read_csv(",b\n0.5,2\n", 2) == std::vector{0.5, 2.0});
  CHECK(read_csv(",b\n1,2\n", 2, {.by_position = true}) == std::vector{1.0, 2.0});
  CHECK(read_csv("a,b,notes\n1,2,\n", 2) == std::vector{1.0, 2.0});
  CHECK(read_csv("\"Report\"\n\"a\",\"b\"\n\"1\",\"2\"\n", 2) == std::vector{1.0, 2.0});
}

TEST_CASE("an empty row between rows is missing values, where those are expected", "[host][csv]") {
  const std::vector<double> values =
      read_csv("a,b\n1,2\n,\n\n\"\",\"\"\n3,4\n,\n", 2, {.empty_as_nan = true});
  REQUIRE(values.size() == 8);
  for (std::size_t i = 0; i < values.size(); ++i) CHECK(std::isnan(values[i]) == (i >= 2 && i < 6));
  CHECK(read_csv("x\n1\n\n3\n\n", 1, {.empty_as_nan = true}).size() == 3);
}

TEST_CASE("one table feeds several inputs, and its kept columns stay as written", "[host][csv]") {
  const std::vector<Port> ports{{"pair", 2}, {"kind", 1, ElementType::int64, {"fan", " pump", "NA"}}};
  std::vector<float> pairs(4);
  std::vector<int> kinds(2);
  const auto kept_of = [&](const std::string& text) {
    cli::CsvReader reader{source_of(text), ports, {.keep = {"ID"}}};
    reader.read(std::array{writable_elements_of(pairs), writable_elements_of(kinds)});
    return reader.kept();
  };
  const cli::KeptColumns kept = kept_of("kind,pair[1],id,pair[0]\npump,2,007,1\nNA,4,\"a \"\"b\"\"\",3\n");
  CHECK(pairs == std::vector<float>{1, 2, 3, 4});
  CHECK(kinds == std::vector{1, 2});
  CHECK(kept.names == Texts{"id"});
  CHECK(kept.cells == Texts{"007", "a \"b\""});
  CHECK_THROWS_WITH(kept_of("kind,pair[1],id,pair[0]\nfan,2,a,1\nfun,4,b,3\n"),
                    ContainsSubstring("line 3, column 1: the model never saw the category \"fun\""));
  CHECK_THROWS_WITH(kept_of("1,2,fan\n"), ContainsSubstring("add a header"));
  CHECK(read_csv("id,a,b\nx,1,2\n", 2, {.keep = {"id"}}) == std::vector{1.0, 2.0});
  CHECK(read_csv("a,b\n1,2\n", 2, {.keep = {"a"}}) == std::vector{1.0, 2.0});
}

TEST_CASE("a character of UTF-16 may straddle the reader's blocks", "[host][csv]") {
  std::u16string text = u"#";
  for (int i = 0; i < 20'000; ++i) text += u"\U0001f431";
  CHECK(read_csv(utf16_file(text + u"\n1\n", true), 1) == std::vector{1.0});
}

}  // namespace lamina::test
