// The tool's commands, one in each .cpp file. Each declares its options, and runs once the command line is
// parsed. A command throws a CLI::ParseError for wrong usage, and any other exception for a failure.
#pragma once

#include <CLI/CLI.hpp>

namespace lamina::cli {

void add_devices_command(CLI::App& app);
void add_doctor_command(CLI::App& app);
void add_run_command(CLI::App& app);
void add_inspect_command(CLI::App& app);
void add_bench_command(CLI::App& app);
void add_tune_command(CLI::App& app);
void add_train_command(CLI::App& app);

}  // namespace lamina::cli
