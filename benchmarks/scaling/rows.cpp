// More and more rows: through a Network, and through the tool's files, whose memory should not grow at all.
#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "cost.hpp"
#include "support/files.hpp"
#include "support/workloads.hpp"
#include "table/open_table.hpp"

namespace lamina::bench {
namespace {

constexpr std::size_t table_width = 16;
constexpr std::size_t block_rows = 10'000;

/// Writes `block` over and over. Returns the path.
std::string write_table(const std::string& path, const std::vector<float>& block, std::size_t rows) {
  cli::OutputFile file{path};
  const auto writer = cli::table_writer(file, {{"y", table_width}}, /*with_header=*/false);
  for (std::size_t row = 0; row < rows; row += block_rows) writer->write(std::array{elements_of(block)}, {});
  writer->finish();
  file.commit();
  return path;
}

/// The number of rows that lie in copies of `block`.
std::size_t read_table(const std::string& path, const std::vector<float>& block) {
  const auto reader = cli::open_table(path, {{"x", table_width}}, {});
  std::vector<float> got(block.size());
  std::size_t rows = 0;
  while (reader->read(std::array{writable_elements_of(got)}) == block_rows && got == block)
    rows += block_rows;
  return rows;
}

void add_format(const std::string& format) {
  for (const bool writes : {false, true}) {
    add_sizes((writes ? "rows/write_" : "rows/read_") + format, 20'000, [=](Case& running, std::size_t rows) {
      const test::TempDir folder;
      const std::vector<float> block = noise(block_rows * table_width, 1);
      const auto write = [&] { return write_table((folder / ("rows." + format)).string(), block, rows); };
      const std::string path = writes ? measure(running, write) : write();
      const auto read = [&] { return read_table(path, block); };
      running.check((writes ? read() : measure(running, read)) == rows ? 0 : 1, 0);
    });
  }
}

/// From a new Network to its answers, so that the memory between its layers counts.
void time_rows(Case& running, std::size_t rows) {
  running.runs_on(context().device().name);
  const Workload& work = workload(narrow);
  const std::vector<float> x = noise(rows * work.model.input_width(), 7);
  const auto run = [&] { return Network<float>{context(), work.model, {.rows = rows}}.run(x); };
  running.check(work.error(x, measure(running, run)), test::tolerance<float>);
}

const Cases row_cases{[] {
  add_sizes("rows/run", 20'000, time_rows);
  add_format("csv");
  add_format("npy");
}};

}  // namespace
}  // namespace lamina::bench
