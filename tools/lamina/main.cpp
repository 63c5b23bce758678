// The `lamina` tool. Exit status: 0, 1 for a failure, 2 for wrong usage.
#include <clocale>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include "commands.hpp"
#include "table/output_file.hpp"
#include "text.hpp"

namespace lamina::cli {
namespace {

int fail(int status, const std::string& message) {
  std::cerr << "lamina: " << printable(message, /*multiline=*/true) << '\n';
  return status;
}

int run_tool(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // for the letter case of names; numbers stay as they are
  CLI::App app{"Runs dense neural networks on any OpenCL device.", "lamina"};
  app.set_version_flag("--version", "lamina " LAMINA_TOOL_VERSION);
  app.require_subcommand(0, 1);  // With a minimum, a mistyped command would be reported as a missing one.
  add_devices_command(app);
  add_doctor_command(app);
  add_run_command(app);
  add_inspect_command(app);
  add_bench_command(app);
  add_tune_command(app);
  add_train_command(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + ' ';
    return fail(2, cat(error.what(), "; see `lamina ", command, "--help`"));
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return 2;
  }
  return std::cout.flush() ? 0 : fail(1, "cannot write to standard output; check where it leads");
}

}  // namespace
}  // namespace lamina::cli

int main(int argc, char** argv) {
  try {
    return lamina::cli::run_tool(argc, argv);
  } catch (const lamina::cli::ClosedPipe& error) {
#ifdef SIGPIPE  // Now that the unfinished files are gone, end as quietly as any other filter.
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
#endif
    return lamina::cli::fail(1, error.what());
  } catch (const std::bad_alloc&) {
    return lamina::cli::fail(1, "out of memory; close other programs, or use a smaller model or batch");
  } catch (const std::exception& error) {
    return lamina::cli::fail(1, error.what());
  }
}
