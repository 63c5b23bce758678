#include <algorithm>
#include <cstdint>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "tables.hpp"

namespace lamina::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::vector<double> counting(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

template <class T>
void check_npy_type(const std::string& code) {
  CAPTURE(code);
  std::vector<T> values;
  for (const double value : counting(6)) values.push_back(static_cast<T>(static_cast<float>(value)));
  std::string data = bytes_of(values);
  CHECK(read_npy(npy_file(cli::native_byte_order + code, "(3, 2)", data), 2) == counting(6));
  for (std::size_t i = 0; i < data.size(); i += sizeof(T)) std::reverse(&data[i], &data[i] + sizeof(T));
  CHECK(read_npy(npy_file((cli::native_byte_order == '<' ? '>' : '<') + code, "(3, 2)", data), 2) ==
        counting(6));
}

/// A stream that cannot seek.
class Pipe : public std::istream {
 public:
  explicit Pipe(std::string bytes) : std::istream(nullptr), buffer_(std::move(bytes)) { rdbuf(&buffer_); }

 private:
  struct Buffer : std::streambuf {
    explicit Buffer(std::string text) : bytes(std::move(text)) {
      setg(bytes.data(), bytes.data(), bytes.data() + bytes.size());
    }
    std::string bytes;
  };
  Buffer buffer_;
};

std::vector<double> read_piped_npy(const std::string& bytes) {
  cli::NpyReader reader{{std::make_unique<Pipe>(bytes), "pipe"}, {"x", 2}};
  return read_table<double>(reader);
}

}  // namespace

TEST_CASE("every number type is read in both byte orders", "[host][npy]") {
  check_npy_type<std::int8_t>("i1");
  check_npy_type<std::uint8_t>("u1");
  check_npy_type<std::int16_t>("i2");
  check_npy_type<std::uint16_t>("u2");
  check_npy_type<std::int32_t>("i4");
  check_npy_type<std::uint32_t>("u4");
  check_npy_type<std::int64_t>("i8");
  check_npy_type<std::uint64_t>("u8");
  check_npy_type<half>("f2");
  check_npy_type<float>("f4");
  check_npy_type<double>("f8");
  check_npy_type<long double>(detail::cat('f', sizeof(long double)));
  CHECK(read_npy(npy_file("|b1", "(3,)", {"\0\1\xff", 3}), 1) == std::vector{0.0, 1.0, 1.0});
}

TEST_CASE("Fortran order gives the rows of C order", "[host][npy]") {
  CHECK(read_npy(npy_file("=f8", "(3, 2)", bytes_of<double>({0, 2, 4, 1, 3, 5}), true), 2) == counting(6));

  std::vector<double> cube(24);
  for (std::size_t i = 0; i < cube.size(); ++i)
    cube[i / 8 + 3 * (i / 4 % 2) + 6 * (i % 4)] = static_cast<double>(i);
  const std::size_t width = GENERATE(4U, 8U, 24U);
  CHECK(read_npy(npy_file("=f8", "(3, 2, 4)", bytes_of(cube), true), width) == counting(24));
}

TEST_CASE("the trailing dimensions must multiply to the width", "[host][npy]") {
  const auto read = [](const char* shape, std::size_t count, std::size_t width) {
    return read_npy(npy_file("=f8", shape, bytes_of(counting(count))), width);
  };
  CHECK(read("(2, 2, 3)", 12, 6) == counting(12));
  CHECK(read("(12,)", 12, 12) == counting(12));
  CHECK(read("(12,)", 12, 1) == counting(12));
  CHECK(read("()", 1, 1) == counting(1));
  CHECK(read("(0, 4)", 0, 4).empty());
  CHECK(cli::NpyReader{source_of(npy_file("|u1", "(1, 2, 2)", "abcd")), {"x", cli::any_width}}.width() == 4);

  CHECK_THROWS_WITH(read("(12,)", 12, 4), ContainsSubstring("the shape is (12,), and a row has 4 values"));
  CHECK_THROWS_WITH(read("(2, 6)", 12, 3), ContainsSubstring("reshape"));
  CHECK_THROWS_WITH(read("(2, 6)", 12, 1), ContainsSubstring("reshape"));
  CHECK_THROWS_WITH(read("(4, 3)", 12, 4), ContainsSubstring("transpose"));
}

TEST_CASE("an array with the model's axes in another order is refused", "[host][npy]") {
  const auto width_of = [](const std::string& shape) {
    return cli::NpyReader{source_of(npy_file("|u1", shape, "abcdefabcdef")),
                          {.name = "x", .width = 6, .shape = {2, 3}}}
        .width();
  };
  for (const char* shape : {"(2, 2, 3)", "(2, 1, 2, 3)", "(2, 6)"}) CHECK(width_of(shape) == 6);
  for (const char* shape : {"(2, 3, 2)", "(2, 3, 1, 2)"})
    CHECK_THROWS_WITH(width_of(shape), ContainsSubstring("a row of \"x\" is (2, 3); transpose"));
}

TEST_CASE("headers of other writers and versions are read", "[host][npy]") {
  const std::string dictionary = R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})";
  CHECK(read_npy(npy_with_header(dictionary, "\1\2"), 2) == std::vector{1.0, 2.0});
  const std::string version_2 = detail::cat("\x93NUMPY\2", '\0', static_cast<char>(dictionary.size()), '\0',
                                            '\0', '\0', dictionary, "\1\2");
  CHECK(read_npy(version_2, 2) == std::vector{1.0, 2.0});
}

TEST_CASE("a damaged or foreign array is refused before its data is read", "[host][npy]") {
  const auto open = [](const std::string& bytes) { return cli::NpyReader{source_of(bytes), {"x", 2}}; };
  const std::string whole = npy_file("|u1", "(2, 2)", "abcd");
  for (std::size_t length = 0; length < whole.size(); ++length)
    CHECK_THROWS_AS(open(whole.substr(0, length)), Error);
  CHECK_THROWS_WITH(open(whole + whole), ContainsSubstring("needs 4 bytes"));
  CHECK_THROWS_WITH(open(npy_file("<f4", "(1000000000000, 2)", "")), ContainsSubstring("the file has 0"));
  CHECK_THROWS_WITH(open(npy_file("<f4", "(9223372036854775808, 2)", "")), ContainsSubstring("damaged"));
  CHECK_THROWS_WITH(open(npy_file("<f4", "(-1, 2)", "")), ContainsSubstring("damaged"));
  CHECK_THROWS_WITH(open(npy_with_header("{'descr': '<f4'}", "")), ContainsSubstring("damaged"));
  CHECK_THROWS_WITH(open(npy_with_header("{'descr': [('a', '<f4')]}", "")),
                    ContainsSubstring("named fields"));
  for (const char* type : {"|O", "<c8", "<M8[s]"}) {
    CHECK_THROWS_WITH(open(npy_file(type, "(0, 2)", "")), ContainsSubstring(type));
  }
}

TEST_CASE("an array of strings is read for an input of text, and for no other", "[host][npy]") {
  const Port port{"kind", 1, ElementType::int64, {"fan", "\xc3\xa9"}};
  const auto read = [&port](const std::string& bytes) {
    cli::NpyReader reader{source_of(bytes), port};
    return read_table<int>(reader);
  };
  const std::string strings = npy_file("<U3", "(2,)", bytes_of<char32_t>({0xe9, 0, 0, 'f', 'a', 'n'}));
  CHECK(read(strings) == std::vector{1, 0});
  CHECK(read(npy_file(">U2", "(1,)", bytes_of<char32_t>({0xe9000000, 0}))) == std::vector{1});
  CHECK(read(npy_file("|S4", "(1,)", std::string{"fan\0", 4})) == std::vector{0});
  CHECK_THROWS_WITH(read(npy_file("|S3", "(2,)", "fanfun")),
                    ContainsSubstring("[1, 0]: the model never saw"));
  CHECK_THROWS_WITH(read(npy_file("<U1", "(1,)", bytes_of<char32_t>({0xd800}))),
                    ContainsSubstring("not Unicode"));
  CHECK_THROWS_WITH(read(npy_file("|u1", "(1,)", "a")), ContainsSubstring("takes text"));
  CHECK_THROWS_WITH(read_npy(strings, 1), ContainsSubstring("holds strings"));
}

TEST_CASE("an array in a pipe is checked as it arrives", "[host][npy]") {
  const std::string whole = npy_file("=f8", "(3, 2)", bytes_of(counting(6)));
  CHECK(read_piped_npy(whole) == counting(6));
  CHECK_THROWS_WITH(read_piped_npy(whole.substr(0, whole.size() - 1)), ContainsSubstring("has 47"));
  CHECK_THROWS_WITH(read_piped_npy(whole + 'x'), ContainsSubstring("has more"));
  CHECK_THROWS_WITH(read_piped_npy(npy_file("|u1", "(1, 2)", "ab", true)), ContainsSubstring("pipe"));
}

TEST_CASE("an integer input takes whole numbers in its range", "[host][npy]") {
  CHECK(read_npy<int>(npy_file("=f4", "(2,)", bytes_of<float>({3, -4})), 2) == std::vector{3, -4});
  CHECK_THROWS_WITH(read_npy<int>(npy_file("=f4", "(3, 1)", bytes_of<float>({3, 4, 4.5})), 1),
                    ContainsSubstring("[2, 0] is 4.5"));
  CHECK_THROWS_WITH(read_npy<int>(npy_file("=i8", "(1,)", bytes_of<std::int64_t>({1LL << 32})), 1),
                    ContainsSubstring("int32"));
}

}  // namespace lamina::test
