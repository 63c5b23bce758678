// `lamina bench`: a model on the device beside the CPU, from host memory to host memory.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iostream>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "host_rows.hpp"
#include "options.hpp"
#include "progress_bar.hpp"
#include "verdict.hpp"

namespace lamina::cli {
namespace {

struct BenchOptions {
  ModelOptions model;
  DeviceOptions device;
  std::vector<std::size_t> rows;
  double seconds = 0.2;
};

using RunRows = std::function<void(std::span<const Input>, std::span<const Output>)>;

/// One way to run the model: a column of the table.
struct Contender {
  std::string title;
  RunRows run;
  /// Its time is proportional to the rows, so a few of them stand for a large batch.
  bool is_linear = false;
};

template <class Runner>
RunRows make_runner(Runner runner) {
  return [shared = std::make_shared<Runner>(std::move(runner))](auto inputs, auto outputs) {
    shared->run(inputs, outputs);
  };
}

/// The device; then the CPU in plain C++, and through OpenCL if that is another device.
std::vector<Contender> contenders(const Context& context, const Model& model, const DeviceOptions& options) {
  const bool wide = options.precision_for(model) == ElementType::float64;
  std::vector<Contender> all{
      {"device", make_runner(options.network(context, model, 1))},
      {"CPU, one core", make_runner(HostNetwork{model, options.precision_for(model)}), true}};
  const std::vector<DeviceInfo> others = devices();
  const auto cpu = std::find_if(others.begin(), others.end(), [wide](const DeviceInfo& device) {
    return device.kind == DeviceKind::cpu && (device.has_double || !wide);
  });
  if (context.device().kind != DeviceKind::cpu && cpu != others.end()) {
    all.push_back({"CPU, OpenCL", make_runner(options.network(Context{cpu - others.begin()}, model, 1))});
  }
  return all;
}

/// Powers of four, as far as a batch stays small in memory and quick on a CPU.
std::vector<std::size_t> default_batch_sizes(const Model& model, ElementType precision) {
  constexpr std::size_t most_rows = 65'536;
  constexpr double most_bytes = 256e6;
  constexpr double most_multiplications = 5e10;
  const double limit = (std::min)(most_bytes / static_cast<double>(ModelRows::row_bytes(model, precision)),
                                  most_multiplications / static_cast<double>(multiplications_per_row(model)));
  std::vector<std::size_t> sizes{1};
  for (std::size_t rows = 4; rows <= most_rows && static_cast<double>(rows) <= limit; rows *= 4)
    sizes.push_back(rows);
  return sizes;
}

/// Reals from -1 to 1, true for masks, and 0, which every table has, for integers.
void make_up_inputs(ModelRows& batch, std::size_t rows) {
  std::minstd_rand random;
  std::uniform_real_distribution<double> reals{-1, 1};
  for (HostRows& input : batch.inputs) {
    const Elements all = input.elements(rows);
    std::vector<double> row(input.port().width, all.type == ElementType::boolean ? 1 : 0);
    for (std::size_t first = 0; first < all.size; first += row.size()) {
      if (is_real(all.type)) std::generate(row.begin(), row.end(), [&] { return reals(random); });
      convert_elements(elements_of(row), all.slice(first, row.size()));
    }
  }
}

/// The median time of a call, after one that builds the kernels.
double seconds_per_call(const Contender& contender, ModelRows& batch, std::size_t rows, double budget) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t enough_rows = 64;
  constexpr std::size_t enough_calls = 100'000;
  const std::size_t timed_rows = contender.is_linear ? std::min<std::size_t>(rows, enough_rows) : rows;
  const std::vector<Input> inputs = batch.input_views(timed_rows);
  const std::vector<Output> outputs = batch.output_views(timed_rows);
  contender.run(inputs, outputs);

  std::vector<double> times;
  for (double spent = 0; times.size() < 3 || (spent < budget && times.size() < enough_calls);
       spent += times.back()) {
    const Clock::time_point start = Clock::now();
    contender.run(inputs, outputs);
    times.push_back(std::chrono::duration<double>{Clock::now() - start}.count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * static_cast<double>(rows) / static_cast<double>(timed_rows);
}

/// The real outputs of the first `rows` rows, one after the other.
std::vector<double> real_outputs(const RunRows& run, ModelRows& batch, std::size_t rows) {
  run(batch.input_views(rows), batch.output_views(rows));
  std::vector<double> values;
  for (HostRows& output : batch.outputs) {
    if (!is_real(output.port().type)) continue;
    std::vector<double> part(rows * output.port().width);
    convert_elements(as_const(output.elements(rows)), writable_elements_of(part));
    values.insert(values.end(), part.begin(), part.end());
  }
  return values;
}

/// The relative L2 difference, over the values that are finite on the CPU.
double difference_from_cpu(const std::vector<Contender>& all, ModelRows& batch, std::size_t rows) {
  const std::vector<double> device = real_outputs(all[0].run, batch, rows);
  const std::vector<double> cpu = real_outputs(all[1].run, batch, rows);
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < cpu.size(); ++i) {
    if (!std::isfinite(cpu[i])) continue;
    error = std::hypot(error, device[i] - cpu[i]);
    size = std::hypot(size, cpu[i]);
  }
  return size > 0 ? error / size : error;
}

/// Times every contender at every batch size, and prints the table and its verdict.
void print_races(const std::vector<Contender>& all, ModelRows& batch, const BenchOptions& options) {
  std::vector<TextRow> table{{"rows"}};
  for (const Contender& contender : all) table[0].push_back(contender.title);
  table[0].insert(table[0].end(), {"speed-up", "rows/s"});

  std::vector<Race> races;
  ProgressBar progress;
  for (const std::size_t rows : options.rows) {
    progress.update(static_cast<double>(races.size()) / static_cast<double>(options.rows.size()),
                    counted(rows, "row"));
    TextRow& line = table.emplace_back(TextRow{grouped(rows)});
    std::vector<double> times;
    for (const Contender& contender : all) {
      line.push_back(
          duration_text(times.emplace_back(seconds_per_call(contender, batch, rows, options.seconds))));
    }
    const Race& race =
        races.emplace_back(Race{rows, times[0], *std::min_element(times.begin() + 1, times.end())});
    line.push_back(rounded(race.cpu / race.device) + 'x');
    line.push_back(grouped(static_cast<std::size_t>(static_cast<double>(rows) / race.device)));
  }
  progress.erase();
  std::cout << aligned(table, std::string(table[0].size(), 'r')) << '\n' << verdict(races) << '\n';
}

void bench_model(BenchOptions options) {
  const Model model = options.model.load();
  const ElementType precision = options.device.precision_for(model);
  if (options.rows.empty()) options.rows = default_batch_sizes(model, precision);
  std::sort(options.rows.begin(), options.rows.end());
  ModelRows batch{model, precision, options.rows.back()};
  make_up_inputs(batch, options.rows.back());

  const Context context{options.device.device};
  const std::vector<Contender> all =
      while_compiling([&] { return contenders(context, model, options.device); });
  const double difference =
      while_compiling([&] { return difference_from_cpu(all, batch, options.rows.front()); });
  std::cout.precision(2);
  std::cout << "Device: " << options.device.title(context, model) << ". Its result differs from the CPU's by "
            << difference << ".\nTimes are for one batch, copies included.\n\n"
            << std::flush;
  print_races(all, batch, options);
#ifndef NDEBUG
  std::cout << "This is a debug build of the tool, which is unfair to the one core: use a release build.\n";
#endif
}

}  // namespace

void add_bench_command(CLI::App& app) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = *app.add_subcommand("bench", "Time a model on this device beside the CPU");
  options->model.add_to(command);
  options->device.add_to(command);
  command.add_flag("--resident", options->device.resident,
                   "Serve single rows from a kernel that stays on the device");
  add_rows_option(command, options->rows, "Batch sizes; default: 1,4,16 and so on, up to 65536");
  add_seconds_option(command, options->seconds, "Time to spend on each figure");
  command.callback([options] { bench_model(*options); });
}

}  // namespace lamina::cli
