// Running compilers on a program's text, with no device.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <regex>
#include <string>
#include <string_view>

#include <lamina/device/program_cache.hpp>

#include "support/files.hpp"

namespace lamina::test {

struct Outcome {
  bool passed;
  std::string log;
};

/// Runs `command` on a file that holds `text`, and returns what it prints.
inline Outcome run_on(const std::string& command, const std::string& text) {
  const TempDir folder;
  const std::filesystem::path input = folder.path() / "input";
  const std::filesystem::path log = folder.path() / "log";
  write_file(input, text);
  const int status =
      std::system(detail::cat(command, " \"", input.string(), "\" >\"", log.string(), "\" 2>&1").c_str());
  return {status == 0, read_file(log)};
}

inline bool is_installed(const std::string& program) { return run_on(program + " --version", {}).passed; }

/// For clang, to print AMD's assembly. The architecture's name follows.
inline constexpr const char* amd_options =
    "-x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -nogpulib -w -O3 -S -o - -mcpu=";

inline constexpr const char* nvidia_clang =
    "clang-16 -x cl -cl-std=CL1.2 -target nvptx64--nvidiacl -Dasm=__asm__ -Werror -Wundef "
    "-Wno-constant-logical-operand ";
inline constexpr const char* nvidia_built_ins = "/usr/lib/clc/nvptx64--nvidiacl.bc";

inline bool has_nvidia_compiler() {
  return is_installed("clang-16") && std::filesystem::exists(nvidia_built_ins) && is_installed("ptxas");
}

/// Through clang and ptxas. The log is what ptxas says, and with its option -v also the PTX.
inline Outcome compile_for_nvidia(const detail::ProgramSource& source, std::string_view target,
                                  std::string_view options) {
  Outcome ptx =
      run_on(detail::cat(nvidia_clang, "-O2 -S -o - -w -march=", target.substr(0, 5),
                         " -Xclang -target-feature -Xclang +ptx78 -Xclang -mlink-builtin-bitcode -Xclang ",
                         nvidia_built_ins),
             source.text);
  if (!ptx.passed) return ptx;
  ptx.log.replace(ptx.log.find(".version 7.8"), 12, ".version 8.3");
  // Only OpenCL's driver lets a kernel have more than 48 KiB of local memory.
  ptx.log = std::regex_replace(ptx.log, std::regex{R"((\.shared [^\n]*)\[\d+\])"}, "$1[1024]");
  Outcome machine_code = run_on(detail::cat("ptxas -o /dev/null -arch=", target, ' ', options),
                                source.patch ? source.patch(ptx.log) : ptx.log);
  if (machine_code.passed && options == "-v") machine_code.log += ptx.log;
  return machine_code;
}

}  // namespace lamina::test
