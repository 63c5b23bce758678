// What a test may ask of the machine that it runs on. Nothing here names the source tree, so a test program
// can be copied to another machine.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

namespace lamina::test {

/// An environment variable's value; nothing if it is unset or empty.
inline std::optional<std::string> get_env(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

/// Sets an environment variable, or unsets it.
inline void set_env(const std::string& name, const std::optional<std::string>& value) {
#ifdef _WIN32
  _putenv_s(name.c_str(), value.value_or("").c_str());
#else
  value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
#endif
}

/// Sets or unsets an environment variable until the end of the scope.
class ScopedEnv {
 public:
  ScopedEnv(std::string name, const std::optional<std::string>& value)
      : name_(std::move(name)), previous_(get_env(name_)) {
    set_env(name_, value);
  }
  ScopedEnv(const ScopedEnv&) = delete;
  ScopedEnv& operator=(const ScopedEnv&) = delete;
  ~ScopedEnv() { set_env(name_, previous_); }

 private:
  std::string name_;
  std::optional<std::string> previous_;
};

/// The folder of real models with their answers, if LAMINA_MODEL_DIR names one.
inline std::optional<std::filesystem::path> model_dir() {
  const auto folder = get_env("LAMINA_MODEL_DIR");
  if (!folder) return std::nullopt;
  return std::filesystem::absolute(*folder);
}

/// The running test program, for tests that need a second process.
const std::filesystem::path& program_path();

/// A shell command that starts this program again, with the same drivers.
std::string program_command(const std::filesystem::path& program = program_path());

/// The command-line tool: LAMINA_TOOL, or else the one beside the test program.
inline std::filesystem::path tool_path() {
  return get_env("LAMINA_TOOL").value_or((program_path().parent_path() / "lamina").string());
}

}  // namespace lamina::test
