// The first byte chooses the width, the type, the names and the options; the rest is the file.
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tool/tables.hpp"
#include "train/example_table.hpp"

std::vector<std::string> fuzz_seeds() {
  const std::vector<std::string> files{",c,B,a\n0,z,1,2\n,,,\n#1,z,3,4\n",
                                       "a,b,c\r\n1.5,-2,3e-4\r\n,,\r\nnan,\"inf\",12%\r\n",
                                       "sep=;\nTitle\n\"x\ny\";\"\"\"\";z\n1.234;(2);3\n1.234,5;NA;1 000\n",
                                       "\xef\xbb\xbf# note\n 0  1  2\n1d5 TRUE 1.#INF\n#N/A 1 2",
                                       lamina::test::utf16_file(u"\ufeff1\t\u22122\t3\r4\t\t6\r", false)};
  std::vector<std::string> seeds;
  for (const std::string& file : files) {
    for (const char choices : {'\x00', '\x03', '\x07', '\x1b', '\x88', '\x81', '\x8a', '\x83'})
      seeds.push_back(choices + file);
  }
  return seeds;
}

namespace {

/// As a table to train on, or as one for a model with named columns and a text input.
void read_by_name(std::string_view bytes, std::size_t variant, lamina::cli::CsvOptions options) {
  using namespace lamina;
  if (variant == 0) {
    cli::ExampleReader{test::source_of(bytes), {"c", {}, {}}, options}.read();
    return;
  }
  if (variant == 3) options.keep = {"a"};
  std::vector<Port> ports{{.name = "x", .width = 2, .columns = {"b", "a"}}};
  if (variant == 2) ports.push_back({"c", 1, ElementType::int64, {"z", "12%"}});
  cli::CsvReader reader{test::source_of(bytes), ports, options};
  std::array<float, 4> numbers{};
  std::array<int, 2> categories{};
  while (reader.read(std::array{writable_elements_of(numbers), writable_elements_of(categories)}) > 0)
    continue;
}

}  // namespace

void fuzz_read(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto choices = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  const std::size_t width = choices & 3U;
  lamina::cli::CsvOptions options{.empty_as_nan = (choices & 8U) != 0};
  if ((choices & 16U) != 0) options.header = (choices & 32U) != 0;
  if ((choices & 64U) != 0) options.separator = lamina::cli::csv_separators[bytes.size() % 5];
  if ((choices & 128U) != 0) return read_by_name(bytes, width, options);
  if ((choices & 4U) != 0) {
    lamina::test::read_csv<std::int32_t>(bytes, width, options);
  } else {
    lamina::test::read_csv<float>(bytes, width, options);
  }
}
