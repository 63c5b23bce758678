// When a program is built, and when it comes from a cache.
#include "helpers.hpp"

#include <filesystem>
#include <string>
#include <thread>

#include <lamina/plan/parallel_build.hpp>

namespace lamina::test {
namespace {

/// How many programs a new Context compiles from source to run `answer` twice.
std::size_t builds_for_answer(const std::filesystem::path& cache, const Pretence& pretence = {}) {
  const Watch watch{pretence};
  const Context context = fresh_context({.cache_dir = cache});
  const std::size_t for_calibration = watch.calls("clCreateProgramWithSource");
  CHECK(run_answer(context) == 42);
  CHECK(run_answer(context) == 42);
  return watch.calls("clCreateProgramWithSource") - for_calibration;
}

TEST_CASE("a program is built once, and again when the driver changes", "[oclgrind]") {
  const TempDir cache;
  CHECK(builds_for_answer(cache.path()) == 1);
  CHECK(builds_for_answer(cache.path()) == 0);
  for (const int key : {CL_DRIVER_VERSION, CL_DEVICE_NAME, CL_PLATFORM_VERSION}) {
    CHECK(builds_for_answer(cache.path(), Pretence{}.answer(static_cast<cl_uint>(key), "another")) == 1);
  }
  CHECK(builds_for_answer(cache.path()) == 0);
  CHECK(builds_for_answer(cache.path(), {.refusals = {{"clCreateProgramWithBinary", CL_INVALID_BINARY}}}) ==
        1);
}

TEST_CASE("other options make another program") {
  detail::ProgramCache& programs = detail::device_of(shared_context())->programs;
  CHECK(programs.get(answer_source) == programs.get(answer_source));
  CHECK(programs.get(answer_source) != programs.get({answer_source.text, "-DOTHER"}));
}

TEST_CASE("a damaged binary never reaches the driver, and is replaced") {
  const TempDir cache;
  builds_for_answer(cache.path());
  const std::filesystem::path entry = files_under(cache.path()).at(0);
  const std::string whole = read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() * 3 / 4] ^= 4;
  for (const std::string& damaged : {whole.substr(0, whole.size() / 2), std::string{}, flipped}) {
    write_file(entry, damaged);
    CHECK(builds_for_answer(cache.path()) == 1);
    CHECK(!driver().record.calls.contains("clCreateProgramWithBinary"));
    CHECK(builds_for_answer(cache.path()) == 0);
  }
}

TEST_CASE("a cache that cannot be written costs only the builds") {
  const TempDir folder;
  write_file(folder / "file", "");
  CHECK(builds_for_answer(folder / "file/cache") == 1);
  CHECK(builds_for_answer("") == 1);

  builds_for_answer(folder / "cache");
  const std::filesystem::path entries = files_under(folder / "cache").at(0).parent_path();
  using std::filesystem::perms;
  std::filesystem::permissions(entries, perms::owner_read | perms::owner_exec);
  CHECK(builds_for_answer(folder / "cache") == 0);
  CHECK(builds_for_answer(folder / "cache", Pretence{}.answer(CL_DRIVER_VERSION, "another")) == 1);
  std::filesystem::permissions(entries, perms::owner_all);
}

TEST_CASE("a Context keeps its cache within the limit that it was given") {
  const TempDir cache;
  CHECK(run_answer(fresh_context({.cache_dir = cache.path(), .cache_limit = 10})) == 42);
  CHECK(files_under(cache.path()).empty());
}

TEST_CASE("programs that are built side by side are each built once, and one that fails stops no other") {
  if (std::thread::hardware_concurrency() < 2) LAMINA_SKIP("there is one core");
  const Context context = fresh_context({.cache_dir = ""});
  detail::Device& device = *detail::device_of(context);
  const detail::Launch broken{{"kernel void a() { no_such_name; }"}, "a", {}, {}};
  const detail::Launch answer{answer_source, "answer", {}, {}};
  const detail::Launch idle{{"kernel void idle() {}"}, "idle", {}, {}};
  detail::build_in_parallel(device, {{{}, {broken, answer}}, {{}, {answer, idle}}});
  CHECK(device.programs.compiled() == 2);
  CHECK(run_answer(context) == 42);
  CHECK(device.programs.compiled() == 2);
  CHECK_ERROR(device.programs.get(broken.source), BuildError, "no_such_name");
}

TEST_CASE("a few rows of a small network take one program on a CPU, the same as a single row") {
  if (shared_context().device().kind != DeviceKind::cpu) LAMINA_SKIP("this device is no CPU");
  const Context context = fresh_context({.cache_dir = ""});
  Network<float> net{context, tiny_model(), {.rows = 7}};
  CHECK(is_right(net, 7));
  CHECK(is_right(net, 1));
  CHECK(detail::device_of(context)->programs.compiled() == 1);
}

TEST_CASE("a failed build gives the compiler's log, and the Context works afterwards") {
  const Context context = fresh_context({.cache_dir = ""});
  CHECK_ERROR(detail::device_of(context)->programs.get({"kernel void k() { no_such_name; }"}), BuildError,
              "no_such_name");
  {
    const Watch watch{Pretence{.refusals = {{"clBuildProgram", CL_BUILD_PROGRAM_FAILURE}}}.answer(
        CL_PROGRAM_BUILD_LOG, "the log of a broken compiler")};
    CHECK_ERROR((Network<float>{context, tiny_model()}), BuildError, "the log of a broken compiler");
  }
  Network<float> net{context, tiny_model()};
  CHECK(is_right(net, 1));
}

}  // namespace
}  // namespace lamina::test
