#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "table/open_table.hpp"
#include "tables.hpp"

namespace lamina::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// The file that results from writing `tensors` twice.
std::string written_twice(const std::string& name, const std::vector<Port>& ports,
                          const std::vector<ConstElements>& tensors) {
  const TempDir folder;
  cli::OutputFile file{(folder / name).string()};
  const auto writer = cli::table_writer(file, ports, /*with_header=*/false);
  writer->write(tensors, {});
  writer->write(tensors, {});
  writer->finish();
  file.commit();
  return read_file(folder / name);
}

}  // namespace

TEST_CASE("CSV output has the shortest digits that read back exactly", "[host][csv]") {
  const std::vector<float> values{0.1f, -1e-30f, 16777216.0f, -std::numeric_limits<float>::quiet_NaN()};
  CHECK(written_twice("a.csv", {{"y", 2}}, {elements_of(values)}) ==
        "0.1,-1e-30\n16777216,nan\n0.1,-1e-30\n16777216,nan\n");
}

TEST_CASE("outputs that share a file stand side by side under their names", "[host][csv]") {
  const std::vector<std::int64_t> label{1};
  const std::vector<std::int8_t> pair{-1, 65};
  const std::vector<Port> ports{{"=name", 1, ElementType::int64, {"cat", "a \"dog\""}},
                                {"p", 2, ElementType::int8}};
  CHECK(written_twice("a.TSV", ports, {elements_of(label), elements_of(pair)}) ==
        "\"'=name\"\t\"p[0]\"\t\"p[1]\"\n\"a \"\"dog\"\"\"\t-1\t65\n\"a \"\"dog\"\"\"\t-1\t65\n");
  CHECK_THROWS_WITH(written_twice("a.npy", ports, {}), ContainsSubstring("-o NAME=FILE"));
  CHECK_THROWS_WITH(written_twice("a.xlsx", ports, {}), ContainsSubstring(".csv"));
}

TEST_CASE("text in a CSV cannot become a formula", "[host][csv]") {
  for (const std::string text : {"=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1"}) {
    CHECK(cli::text_cell(text) == "\"'" + text + '"');
  }
  for (const std::string text : {"-1", "+2.5", "a=b", ""}) CHECK(cli::text_cell(text) == '"' + text + '"');
}

TEST_CASE("a .npy output is [rows, width], with labels as strings", "[host][npy]") {
  const std::vector<float> values{1, 2};
  const std::string numbers = written_twice("a.npy", {{"y", 2}}, {elements_of(values)});
  CHECK_THAT(numbers, ContainsSubstring("f4', 'fortran_order': False, 'shape': (2, 2), }"));
  CHECK(read_npy(numbers, 2) == std::vector{1.0, 2.0, 1.0, 2.0});

  const Port port{"label", 1, ElementType::int64, {"a", "\xc3\xa9\xf0\x9f\x90\xb1"}};
  const std::vector<std::int64_t> indices{1, 0};
  const std::string labels = written_twice("a.npy", {port}, {elements_of(indices)});
  CHECK_THAT(labels, ContainsSubstring("U2', 'fortran_order': False, 'shape': (4, 1), }"));
  CHECK(labels.substr(128, 16) == bytes_of<char32_t>({0xe9, 0x1f431, 'a', 0}));

  const std::vector<std::int64_t> beyond{2};
  CHECK_THROWS_AS(written_twice("a.npy", {port}, {elements_of(beyond)}), ModelError);
}

TEST_CASE("an output file changes only at commit, and keeps its links and permissions", "[host]") {
  namespace fs = std::filesystem;
  const TempDir folder;
  write_file(folder / "real", "old");
  fs::permissions(folder / "real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");

  cli::OutputFile{(folder / "link").string()}.write("abandoned");
  CHECK(read_file(folder / "real") == "old");
  CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 2);

  cli::OutputFile file{(folder / "link").string()};
  file.write("new");
  file.commit();
  CHECK(read_file(folder / "real") == "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "real").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_THROWS_AS(cli::OutputFile{folder.path().string()}, Error);
}

}  // namespace lamina::test
