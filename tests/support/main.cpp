// The main function of every test program, compiled once.
#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <iostream>
#include <sstream>

#include "support/environment.hpp"

namespace lamina::test {
namespace {

std::filesystem::path& stored_program_path() {
  static std::filesystem::path path;
  return path;
}

// Khronos's loader cuts this list short, in the environment itself, when it first reads it.
const std::optional<std::string> drivers_at_start = get_env("OCL_ICD_FILENAMES");

bool is_allowed_skip(const std::string& reason) {
  const std::optional<std::string> allowed = get_env("LAMINA_ALLOWED_SKIPS");
  if (!allowed) return true;
  std::istringstream phrases{*allowed};
  for (std::string phrase; std::getline(phrases, phrase, '|');) {
    if (!phrase.empty() && reason.find(phrase) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

std::string program_command(const std::filesystem::path& program) {
  const std::string drivers = drivers_at_start ? "OCL_ICD_FILENAMES='" + *drivers_at_start + "' " : "";
  return drivers + '"' + program.string() + '"';
}

const std::filesystem::path& program_path() { return stored_program_path(); }

void report_skip(const std::string& reason) {
  std::cout << "SKIPPED " << Catch::getResultCapture().getCurrentTestName() << ": " << reason << '\n';
  if (!is_allowed_skip(reason)) FAIL_CHECK("LAMINA_ALLOWED_SKIPS does not allow this skip: " << reason);
}

}  // namespace lamina::test

int main(int argc, char** argv) {
  namespace test = lamina::test;
  test::stored_program_path() = std::filesystem::absolute(argv[0]);
  // Tests neither read nor fill the user's own cache.
  if (!test::get_env("LAMINA_CACHE_DIR")) {
    test::set_env("LAMINA_CACHE_DIR", (test::program_path().parent_path() / "test-cache").string());
  }
  return Catch::Session().run(argc, argv);
}
