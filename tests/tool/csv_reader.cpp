#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "tables.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a table reads the same however it was saved", "[host][csv]") {
  const std::string text = GENERATE(
      as<std::string>{}, "1.5,-2,3\n4,5.25,6\n", "1.5,-2,3\r\n4,5.25,6", "1.5,-2,3\r4,5.25,6\r",
      "\xef\xbb\xbf"
      "1.5,-2,3\n4,5.25,6\n",
      "a,b,c\n1.5,-2,3\n4,5.25,6\n", "\"first, \"\"long\"\"\nname\",b,c\n1.5,-2,3\n4,5.25,6\n",
      "Run 7 of 2024\n\nsaved,2024,\nx 1,x 2,x 3\n1.5,-2,3\n4,5.25,6\n",
      "# a 5\" pipe, \"unclosed\n#\n1.5,-2,3\n  # 9,9,9\n4,5.25,6\n",
      ",,\n1.5,-2,3\n\n  \n\"\",\"\",\"\"\n4,5.25,6\n,,\n", "\"1.5\",\"-2\",\" 3 \"\n\"4\", \"5.25\" ,6\n",
      " 1.5 ,\t-2 , 3\xc2\xa0\n4,5.25,6  \n", "1.5,-2,3,\n4,5.25,6,,\n",
      "a b\tc\td\n1.5\t-2\t3\n4\t5.25\t6\n", "  1.5   -2 \t 3\n  4  5.25  6  \n",
      "1.5\t\t-2\t3\n4\t5.25\t\t6\n", "1.5|-2|3\n4|5.25|6\n", "a;b;c\n1,5;-2;3\n4;5,25;6\n",
      "1.5;-2;3\n4;5.25;6\n", "sep=;\n1,5;-2;3\n4;5,25;6\n", "1,5\t-2\t3\n4\t5,25\t6\n",
      "1,5 -2 3\n4 5,25 6\n", "\"1,5\",-2,3\n4,\"5,25\",6\n", "1,500;-2;3\n4;5,250;6\n",
      "1.500;-2;3\n4;5.25;6\n", utf16_file(u"\ufeff\u00e4\tb\tc\r\n1.5\t\u22122\t3\r\n4\t5.25\t6\r\n", false),
      utf16_file(u"\ufeff1.5,-2,3\n4,5.25,6\n", true), utf16_file(u"1.5,-2,3\n4,5.25,6\n", false));
  CAPTURE(text);
  CHECK(read_csv(text, 3) == std::vector{1.5, -2.0, 3.0, 4.0, 5.25, 6.0});
}

TEST_CASE("every usual spelling of a number is read", "[host][csv]") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // clang-format off
  const std::vector<std::pair<std::string, double>> spellings{
      {"+7", 7}, {"007", 7}, {".5", 0.5}, {"5.", 5},
      {"-.5e1", -5}, {"1E+03", 1000}, {"2.5D-1", 0.25}, {"1e-999", 0},
      {"\xe2\x88\x92" "3", -3}, {"(2.5)", -2.5}, {"2.5-", -2.5},
      {"12.5%", 0.125}, {"TRUE", 1}, {"False", 0},
      {"\"1,234.5\"", 1234.5}, {"\"1.234,5\"", 1234.5}, {"\"1 234,5\"", 1234.5}, {"1'234'567", 1234567},
      {"inf", infinity}, {"-Infinity", -infinity}, {"+Inf", infinity}, {"1.#INF", infinity}};
  // clang-format on
  for (const auto& [text, value] : spellings) {
    CAPTURE(text);
    CHECK(read_csv("1," + text, 2) == std::vector{1.0, value});
  }
  for (const std::string text : {"nan", "NaN", "-nan", "+NAN", "-nan(ind)", "1.#QNAN"}) {
    CAPTURE(text);
    CHECK(std::isnan(read_csv(text + "\n2\n", 1).at(0)));
  }
}

TEST_CASE("a bad cell or line is refused with its place", "[host][csv]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,2,3\n4,x,6\n", "data: line 2, column 2: \"x\" is not a number"},
      {"# note\r\n\r\na,b,c\r\n1,2,3\r\n4,5,\r\n", "line 5, column 3: the cell is empty"},
      {"\"a\nb\",c,d\n1,NA,3\n", "line 3, column 2: \"NA\" marks an empty cell"},
      {"1,2,3\n4,5\n", "line 2, column 3: the line has 2 columns, and a row has 3"},
      {"1,2,3,4\n", "line 1, column 4: the line has 4 columns"},
      {"1,2,3\n1,2,1e999\n", "line 2, column 3"},
      {"1,2,3\n1,2,1.2.3\n", "line 2, column 3"},
      {"1,2,3\n1,2,--3\n", "line 2, column 3"},
      {"1,2,3\n1,2,1e\n", "line 2, column 3"},
      {"1,2,3\n1,2,\"3\"4\n", "line 2, column 3"},
      {"1,2,3\na,b,c\n", "line 2, column 1"},
      {"1,2,3\n#DIV/0!,5,6\n", "line 2, column 1"},
      {"1,2,3\n####,5,6\n", "line 2, column 1"},
      {"1,5;2;3\n4.5;5;6\n", "line 2, column 1: \"4.5\" does not use ','"},
      {"1,2,3\n\"4,5,6\n", "line 2: a quote is not closed"},
      {"1,2,3\n4,5,\x1b[2J\n", "\"?[2J\""},
      {"", "no row of numbers"},
      {"Dear reader\nno table\n", "no row of numbers"},
      {std::string{"PK\3\4\0\0", 6}, "neither text nor"}};
  for (const auto& [text, message] : cases) {
    CAPTURE(text);
    CHECK_THROWS_WITH(read_csv(text, 3), ContainsSubstring(message));
  }
}

TEST_CASE("of a line with millions of cells, only the start is looked at", "[host][csv]") {
  std::string line;
  for (int cell = 0; cell < 1'100'000; ++cell) line += "1,";
  CHECK(cli::take_census(line, ',', 3).cells < 50'000);
  CHECK_THROWS_WITH(read_csv(line, 3),
                    ContainsSubstring("line 1, column 4: the line has over 1,000,000 columns"));
}

TEST_CASE("a damaged first row is never taken for a header", "[host][csv]") {
  const std::string row =
      GENERATE("x,2,3", "1,x,3", "x,y,3", "1,2", "NA,NA,NA", "1kg,2kg,3kg", "$1,~2,<3", "id7,1,2,3", "x,,3");
  CAPTURE(row);
  CHECK_THROWS_WITH(read_csv(row + "\n4,5,6\n", 3), ContainsSubstring("line 1, column"));
}

TEST_CASE("in one column, a first line that mentions a number is a name only on request", "[host][csv]") {
  for (const std::string row : {"about 1.5", "O.5", "$5", "<0.1", "\xef\xbc\x91", "sensor 1"}) {
    CAPTURE(row);
    CHECK_THROWS_WITH(read_csv(row + "\n2\n", 1),
                      ContainsSubstring("line 1,") && ContainsSubstring("--header"));
    CHECK_THROWS_WITH(read_csv(row, 1), ContainsSubstring("line 1,"));
    CHECK(read_csv(row + "\n2\n", 1, {.header = true}) == std::vector{2.0});
  }
  for (const std::string names : {"speed", "x1", "PM2.5", "Run 7\nspeed (m/s^2)"})
    CHECK(read_csv(names + "\n2\n", 1) == std::vector{2.0});
}

TEST_CASE("a damaged row below the header is never taken for another", "[host][csv]") {
  for (const std::string rows : {"x,2,\n4,5,6", "$1,$2,$3\n$4,$5,$6\n7,8,9", "red,green,blue\nup,in,out"}) {
    CAPTURE(rows);
    CHECK_THROWS_WITH(read_csv("a,b,c\n" + rows, 3), ContainsSubstring("line 2, column 1"));
  }
  CHECK_THROWS_WITH(read_csv("x\nabout 1.5\n2\n", 1), ContainsSubstring("line 2, column 1"));
  CHECK(read_csv("a,b,c\nm,m/s,m/s^2\n4,5,6\n", 3) == std::vector{4.0, 5.0, 6.0});
  CHECK(read_csv("Report\n\"\"\nMay 2024\nx1\n2\n", 1) == std::vector{2.0});
  CHECK(read_csv("Report\nsensor 1\n2\n", 1, {.header = true}) == std::vector{2.0});
}

TEST_CASE("spaces that group digits do not hide the separator", "[host][csv]") {
  CHECK(read_csv("1 234,5\t2 000\n", 2) == std::vector{1234.5, 2000.0});
  CHECK(read_csv("1,5 200,5\n", 2) == std::vector{1.5, 200.5});
}

TEST_CASE("text that could mean two things is refused until an option decides", "[host][csv]") {
  CHECK_THROWS_WITH(read_csv("0,1,2\n4,5,6\n", 3), ContainsSubstring("--no-header"));
  CHECK(read_csv("0,1,2\n4,5,6\n", 3, {.header = true}) == std::vector{4.0, 5.0, 6.0});
  CHECK(read_csv("0,1,2\n", 3, {.header = false}) == std::vector{0.0, 1.0, 2.0});
  CHECK(read_csv("a,b,c\n0,1,2\n", 3) == std::vector{0.0, 1.0, 2.0});
  CHECK(read_csv("Title\nid,400,410\n4,5,6\n", 3, {.header = true}) == std::vector{4.0, 5.0, 6.0});
  CHECK(read_csv("a,b,c\n4,5,6\n", 3, {.header = true}) == std::vector{4.0, 5.0, 6.0});

  CHECK_THROWS_WITH(read_csv("1.234;5\n", 2), ContainsSubstring("--decimal"));
  CHECK(read_csv("1.234;5\n", 2, {.decimal_mark = '.'}) == std::vector{1.234, 5.0});
  CHECK(read_csv("1.234;5\n6;0,5\n", 2) == std::vector{1234.0, 5.0, 6.0, 0.5});

  CHECK_THROWS_WITH(read_csv("1,5\n2,5\n", 1), ContainsSubstring("--separator"));
  CHECK(read_csv("1,5\n2,5\n", 1, {.separator = ';'}) == std::vector{1.5, 2.5});
  CHECK_THROWS_WITH(read_csv("1 234\n5 678\n", 1), ContainsSubstring("2 columns"));
}

TEST_CASE("empty cells are NaN on request", "[host][csv]") {
  const std::vector<double> values = read_csv(",2,NA\n\n4,,\n,,\n", 3, {.empty_as_nan = true});
  REQUIRE(values.size() == 6);
  for (const std::size_t i : {0U, 2U, 4U, 5U}) CHECK(std::isnan(values[i]));
  CHECK(values[1] + values[3] == 6);
  CHECK(read_csv("1\n\"\"\n3\n", 1, {.empty_as_nan = true}).size() == 3);
  CHECK_THROWS_WITH(read_csv<int>("1,\n", 2, {.empty_as_nan = true}), ContainsSubstring("empty"));
}

TEST_CASE("a cell must fit the input's type", "[host][csv]") {
  CHECK(read_csv<std::int64_t>("9007199254740993,3.0,-1e2", 3) ==
        std::vector<std::int64_t>{9007199254740993, 3, -100});
  CHECK_THROWS_WITH(read_csv<std::int64_t>("1,2.5", 2), ContainsSubstring("column 2"));
  CHECK_THROWS_WITH(read_csv<std::int64_t>("1,nan", 2), ContainsSubstring("column 2"));
  CHECK_THROWS_WITH(read_csv<std::uint8_t>("255,256", 2), ContainsSubstring("column 2"));
  CHECK_THROWS_WITH(read_csv<half>("65504,70000", 2), ContainsSubstring("column 2"));
}

TEST_CASE("a table may be empty, of unknown width, or longer than the reader's blocks", "[host][csv]") {
  CHECK(read_csv("a,b,c\n", 3).empty());
  CHECK(cli::CsvReader{source_of("Title\na;b\n1,5;2\n"), {{"x", cli::any_width}}}.width() == 2);

  // Lines of 5 bytes put a block's end at every place in a line, between CR and LF too.
  std::string text;
  for (int line = 0; line < 70'000; ++line) text += "125\r\n";
  CHECK(read_csv(text, 1) == std::vector(70'000, 125.0));
  CHECK_THROWS_WITH(read_csv(text + "x", 1), ContainsSubstring("line 70001,"));
}

}  // namespace lamina::test
