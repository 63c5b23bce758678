// `lamina tune`: finds the fastest kernels for a model on this device, and keeps them in the cache.
#include <cstddef>
#include <iostream>
#include <memory>
#include <vector>

#include "commands.hpp"
#include "options.hpp"
#include "progress_bar.hpp"

namespace lamina::cli {
namespace {

struct TuneOptions {
  ModelOptions model;
  DeviceOptions device;
  std::vector<std::size_t> rows{1, 64, 4096};
  double seconds = 10;
};

std::string tuning_text(const TuningReport& report) {
  return cat(duration_text(report.microseconds_before * 1e-6), " before, ",
             duration_text(report.microseconds_after * 1e-6), " after; ", counted(report.tried, "candidate"),
             " tried", report.rejected > 0 ? cat(", ", report.rejected, " rejected for a wrong result") : "");
}

void tune_model(const TuneOptions& options) {
  const Model model = options.model.load();
  const Context context{options.device.device};
  AnyNetwork network =
      while_compiling([&] { return options.device.network(context, model, options.rows.front()); });
  std::cout << "Tuning on " << options.device.title(context, model) << ". Times leave out the copies.\n"
            << std::flush;
  for (const std::size_t rows : options.rows) {
    const TuningReport report = network.tune(rows, options.seconds);
    std::cout << "  " << counted(rows, "row") << ": " << tuning_text(report) << '\n' << std::flush;
  }
  std::cout << "The choices are in the cache, where every program that runs this model here finds them.\n";
}

}  // namespace

void add_tune_command(CLI::App& app) {
  const auto options = std::make_shared<TuneOptions>();
  CLI::App& command =
      *app.add_subcommand("tune", "Find and keep the fastest kernels for a model on this device");
  options->model.add_to(command);
  options->device.add_to(command);
  add_rows_option(command, options->rows, "Batch sizes to tune for; default: 1,64,4096");
  add_seconds_option(command, options->seconds, "Time to spend on each batch size");
  command.callback([options] { tune_model(*options); });
}

}  // namespace lamina::cli
