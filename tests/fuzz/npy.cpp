// The first byte chooses the width and the type to read into; the rest is the file.
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tool/tables.hpp"

std::vector<std::string> fuzz_seeds() {
  std::vector<std::string> seeds;
  for (const std::string type : {"|b1", "<i2", ">u4", "<f2", ">f8", "<f16"}) {
    const std::string data(12 * std::stoul(type.substr(2)), '\0');
    seeds.push_back('\x04' + lamina::test::npy_file(type, "(3, 4)", data));
    seeds.push_back('\x12' + lamina::test::npy_file(type, "(3, 2, 2)", data, /*fortran_order=*/true));
  }
  seeds.push_back('\x21' + lamina::test::npy_file("<U1", "(1,)", std::string{"a\0\0\0", 4}));
  return seeds;
}

void fuzz_read(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto choices = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  const std::size_t width = choices & 15U;
  if ((choices & 32U) != 0) {
    lamina::cli::NpyReader reader{lamina::test::source_of(bytes),
                                  {"x", width, lamina::ElementType::int64, {"a", ""}}};
    lamina::test::read_table<std::int32_t>(reader);
  } else if ((choices & 16U) != 0) {
    lamina::test::read_npy<std::int32_t>(bytes, width);
  } else {
    lamina::test::read_npy<float>(bytes, width);
  }
}
