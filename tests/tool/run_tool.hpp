// The tool as a user meets it: a command line in a folder of files.
#pragma once

#include <cstdlib>
#include <string>

#include "support/environment.hpp"
#include "support/files.hpp"

namespace lamina::test {

struct ToolResult {
  int status = 0;
  std::string out;
  std::string err;
};

/// One word for the shell.
inline std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string{"'\\''"} : std::string{letter};
  return word + '\'';
}

/// Runs a line of POSIX shell in `folder`, with the tool's path in $lamina.
inline ToolResult run_shell(const TempDir& folder, const std::string& line) {
  const TempDir capture;
  const auto word = [&capture](const char* name) { return shell_word((capture / name).string()); };
  const std::string script = "lamina=" + shell_word(std::filesystem::absolute(tool_path()).string()) +
                             "; cd " + shell_word(folder.path().string()) + "; (" + line + ") </dev/null >" +
                             word("out") + " 2>" + word("err") + "; echo $? >" + word("status");
  if (std::system(script.c_str()) != 0) throw std::runtime_error("the shell failed on: " + line);
  return {std::stoi(read_file(capture / "status")), read_file(capture / "out"), read_file(capture / "err")};
}

inline ToolResult run_tool(const TempDir& folder, const std::string& arguments) {
  return run_shell(folder, "\"$lamina\" " + arguments);
}

}  // namespace lamina::test
