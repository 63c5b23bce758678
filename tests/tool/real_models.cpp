#include "support/real_models.hpp"

#include <string>
#include <vector>

#include "run_tool.hpp"
#include "support/catch.hpp"
#include "support/sample_models.hpp"
#include "table/open_table.hpp"

namespace lamina::test {
namespace {

ElementType npy_type(const std::filesystem::path& path) {
  cli::Source source = cli::open_source(path.string());
  return cli::read_npy_header(source).type;
}

void check_through_tool(const RealModel& model) {
  const TempDir folder;
  std::string arguments = "run " + shell_word(model.file.string());
  for (const auto& [name, file] : model.inputs) arguments += " -i " + shell_word(name + '=' + file.string());
  for (const auto& [name, file] : model.outputs)
    arguments += " -o " + shell_word(name + '=' + file.filename().string());
  const ToolResult result = run_tool(folder, arguments);
  INFO(model.name << ": " << result.err);
  if (result.status == 1 && model.may_refuse) {
    CHECK_THAT(result.err, Catch::Matchers::ContainsSubstring("sequence"));
    return;
  }
  if (detail::contains(result.err, "no double precision"))
    LAMINA_SKIP(model.name + " needs a device with double");
  CHECK(result.status == 0);
  if (result.status != 0) return;

  for (const auto& [name, expected] : model.outputs) {
    CAPTURE(name);
    const ElementType type = npy_type(expected);
    const double tolerance = is_real(type) ? real_model_tolerance(type) : 0;
    CHECK(relative_difference(npy_numbers(folder / expected.filename()), npy_numbers(expected)) <= tolerance);
  }
}

}  // namespace

TEST_CASE("lamina run gives the right answers of the real models", "[models]") {
  // No folder can be made there. With a cache to fill, PoCL compiles every kernel a second time.
  const ScopedEnv no_cache{"LAMINA_CACHE_DIR", "/dev/null"};
  for (const RealModel& model : real_models()) check_through_tool(model);
}

}  // namespace lamina::test
