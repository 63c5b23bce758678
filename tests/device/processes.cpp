// What only another process shows. The hidden cases here are those processes' work.
#include "helpers.hpp"

#include <cstdlib>
#include <future>
#include <optional>
#include <string>
#include <vector>

namespace lamina::test {
namespace {

/// Whether this program, started anew, passes the case of that name and then exits cleanly.
bool child_passes(const std::string& name) {
  const TempDir folder;
  const std::string log = (folder / "log").string();
  const std::string command = detail::cat(program_command(), " \"", name, "\" >\"", log, "\" 2>&1");
  const bool exited_cleanly = std::system(command.c_str()) == 0;
  const std::string output = read_file(log);
  if (exited_cleanly && detail::contains(output, "All tests passed")) return true;
  throw std::runtime_error(detail::cat('"', name, "\" failed in its own process:\n", output));
}

/// Returns how many programs it compiled.
std::size_t run_every_batch_size() {
  const Context context;
  Network<float> net{context, tiny_model()};
  for (std::size_t rows = 1; rows <= 300; ++rows) REQUIRE(is_right(net, rows));
  return detail::device_of(context)->programs.compiled();
}

TEST_CASE("child: a handful of builds", "[.]") {
  const std::size_t builds = run_every_batch_size();
  CHECK(builds >= 1);
  CHECK(builds <= (is_real_gpu() ? 20 : 8));  // A vendor kernel's check builds the portable ones too.
}

TEST_CASE("child: no builds", "[.]") { CHECK(run_every_batch_size() == 0); }

TEST_CASE("batches of 1 to 300 rows take a handful of builds, and none in a second process") {
  const TempDir cache;
  const ScopedEnv variable{"LAMINA_CACHE_DIR", cache.path().string()};
  CHECK(child_passes("child: a handful of builds"));
  CHECK(child_passes("child: no builds"));
}

TEST_CASE("child: one row", "[.]") {
  Network<float> net{Context{}, tiny_model()};
  CHECK(is_right(net, 1));
}

TEST_CASE("eight processes start on an empty cache at once") {
  const TempDir cache;
  const ScopedEnv variable{"LAMINA_CACHE_DIR", cache.path().string()};
  std::vector<std::future<bool>> children(8);
  for (auto& child : children) child = std::async(std::launch::async, child_passes, "child: one row");
  for (auto& child : children) CHECK(child.get());
  for (const auto& file : files_under(cache.path())) CHECK(file.extension() == ".entry");

  const Context context = fresh_context();
  Network<float> net{context, tiny_model()};
  CHECK(is_right(net, 1));
  CHECK(detail::device_of(context)->programs.compiled() == 0);
}

/// The notes on a plan that would be a vendor kernel's.
std::string notes_on_vendor_plan() {
  const Model model = random_chain({16, 16}, Activation::relu);
  Network<half> net{emulating_context({}), model, {.rows = 20, .strategy = "mma_tiles:64x64/64"}};
  CHECK(error_on_random_rows(net, model, 20) <= tolerance<half>);
  return detail::join(net.plan(20).notes);
}

TEST_CASE("child: a compiler that crashes", "[.]") {
  const Watch watch{{.compiler = [](std::string& source) {
    if (detail::contains(source, "#define EMULATED")) std::_Exit(1);
  }}};
  notes_on_vendor_plan();
}

TEST_CASE(
    "a vendor kernel whose build killed a process is not built again, but one that a process builds is") {
  const TempDir cache;
  const ScopedEnv variable{"LAMINA_CACHE_DIR", cache.path().string()};
  const ScopedEnv vendor_kernels{"LAMINA_PORTABLE", std::nullopt};
  CHECK_THROWS(child_passes("child: a compiler that crashes"));
  CHECK_THAT(notes_on_vendor_plan(), Catch::Matchers::ContainsSubstring("a process ended while it built"));

  const detail::CrashMark living{cache / "mark"};
  CHECK(!detail::CrashMark{cache / "mark"}.was_left());
  CHECK(std::filesystem::exists(cache / "mark"));
}

// It exists before the driver is loaded, so it is destroyed after the driver's own globals are.
std::optional<Network<float>> global_network;

TEST_CASE("child: a global Network", "[.]") {
  CHECK(is_right(global_network.emplace(Context{}, tiny_model()), 1));
  const std::vector<double> x(many_rows * 4, 0.5);
  CHECK(global_network->run(x).size() == many_rows);
}

TEST_CASE("child: work still queued", "[.]") {
  const Context context;
  Network<float> net{context, tiny_model()};
  const Array<float> x{context, std::vector<float>(many_rows * 4), 4};
  Array<float> y{context, Shape{many_rows, 1}};
  for (int pass = 0; pass < 200; ++pass) net.submit(x, y);
  CHECK(y.rows() == many_rows);
}

TEST_CASE("a program exits cleanly with a global Network, or with work still queued") {
  CHECK(child_passes("child: a global Network"));
  CHECK(child_passes("child: work still queued"));
}

TEST_CASE("child: threads find the devices", "[.]") {
  std::vector<std::future<bool>> threads(8);
  for (auto& thread : threads) thread = std::async(std::launch::async, [] { return !devices().empty(); });
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("a process's first OpenCL calls may come from several threads at once") {
  CHECK(child_passes("child: threads find the devices"));
}

}  // namespace
}  // namespace lamina::test
