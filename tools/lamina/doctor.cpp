// `lamina doctor`: checks and times a device, in a report for a bug report. It names no file and no person.
#include <cmath>
#include <cstddef>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <lamina/lamina.hpp>

#include "commands.hpp"
#include "options.hpp"

namespace lamina::cli {
namespace {

struct DoctorOptions {
  std::string device;
  std::optional<ElementType> precision;
};

/// Numbers that half holds exactly, so that every precision gets the same network and rows.
std::vector<float> made_up(std::size_t count, float limit) {
  std::minstd_rand random{static_cast<unsigned>(count)};
  std::vector<float> values(count);
  for (float& value : values) value = (static_cast<float>(random() % 256) / 128 - 1) * limit;
  return values;
}

Model chain(const std::vector<std::size_t>& widths) {
  Model model{widths.front()};
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const float limit = std::exp2(-std::floor(std::log2(static_cast<float>(widths[i - 1])) / 2));
    model.dense(widths[i], made_up(widths[i] * widths[i - 1], limit), made_up(widths[i], 0.25F),
                Activation::tanh);
  }
  return model;
}

/// Has a stage for every strategy, with a width that fills no tile.
Model every_kind_of_stage() {
  Model model = chain({45, 45, 45});
  const Value hidden = model.last();
  return model.output("output", model.concat({model.apply(Activation::softmax, hidden), hidden}));
}

double relative_error(const std::vector<double>& got, const std::vector<double>& expected) {
  double miss = 0;
  double norm = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    miss += (got[i] - expected[i]) * (got[i] - expected[i]);
    norm += expected[i] * expected[i];
  }
  return std::sqrt(miss / norm);
}

double promised_error(ElementType precision) {
  if (precision == ElementType::float16) return 5e-3;
  return precision == ElementType::float32 ? 1e-5 : 1e-12;
}

std::string strategy_of(const std::string& kernel) { return kernel.substr(0, kernel.find(':')); }

/// The first line of a message, and of a compiler's log the first error, without the path before it.
std::string shareable(const std::string& message) {
  std::string text = message.substr(0, message.find('\n'));
  if (const std::size_t start = message.find("error:", text.size()); start != std::string::npos) {
    const std::string error = message.substr(start, message.find('\n', start) - start);
    if (error.find_first_of("/\\") == std::string::npos) text += ' ' + error;
  }
  return printable(text);
}

void print_notes(const PlanReport& plan) {
  for (const std::string& text : plan.notes) std::cout << "    note: " << shareable(text) << '\n';
}

void describe(const DeviceInfo& device) {
  std::cout
      << "lamina " LAMINA_TOOL_VERSION "\n\n"
      << aligned({{"device", cat(device.name, " (", name_of(device.kind), ", ", device.vendor, ')')},
                  {"driver", cat(device.platform, ", ", device.version, ", ", device.driver)},
                  {"size", cat(counted(device.compute_units, "compute unit"), ", ", size_text(device.memory),
                               device.shares_host_memory ? " shared with the host" : "")},
                  {"limits", cat("work-groups of ", device.largest_group, " with ",
                                 size_text(device.local_memory), device.has_double ? "" : ", no double")}},
                 "ll");
}

/// Returns false if the result is wrong, or there is none. A strategy that gives way to another is no fault.
bool check(const Context& context, const Model& model, ElementType precision, std::size_t rows,
           const std::string& strategy) try {
  // First, so that the report shows where a driver crashed.
  std::cout << "  " << name_of(precision) << ' ' << strategy << ": " << std::flush;
  AnyNetwork network{context, model, precision, {.rows = rows, .strategy = strategy}};
  const std::vector<float> values = made_up(rows * model.input_width(), 1);
  const std::vector<double> x(values.begin(), values.end());
  const double error = relative_error(network.run(x), reference(model, x));
  const bool is_right = error <= promised_error(precision);

  const PlanReport plan = network.plan(rows);
  std::string kernel = "passed over";
  for (const PlanStep& step : plan.steps) {
    if (strategy_of(step.kernel) == strategy) kernel = step.kernel.substr(strategy.size() + 1);
  }
  std::cout << (is_right ? "ok" : "WRONG") << " (" << kernel << ", error " << error << ")\n";
  print_notes(plan);
  return is_right;
} catch (const DeviceError& error) {
  std::cout << "FAILED: " << shareable(error.what()) << '\n';
  return false;
}

/// Returns how many failed.
std::size_t check_strategies(const Context& context, ElementType precision) {
  const Model model = every_kind_of_stage();
  std::map<std::string, std::size_t> rows_of;
  AnyNetwork network{context, model, precision, {.rows = 77}};
  // Some take only a single row.
  for (const std::size_t rows : {77U, 1U}) {
    for (const std::string& kernel : network.offered_kernels(rows))
      rows_of.emplace(strategy_of(kernel), rows);
  }
  std::size_t failures = 0;
  for (const auto& [strategy, rows] : rows_of)
    failures += check(context, model, precision, rows, strategy) ? 0U : 1U;
  return failures;
}

std::string time_text(const PlanReport& profile) {
  double microseconds = 0;
  for (const PlanStep& step : profile.steps) microseconds += step.microseconds;
  return duration_text(microseconds * 1e-6);
}

/// Beside the portable kernels' time, where others run.
void time_case(const Context& context, const Context& portable, ElementType precision,
               const std::vector<std::size_t>& widths, std::size_t rows) {
  std::cout << "  " << name_of(precision) << ' ' << widths.front();
  for (std::size_t i = 1; i < widths.size(); ++i) std::cout << '-' << widths[i];
  std::cout << ", " << counted(rows, "row") << ": " << std::flush;
  const Model model = chain(widths);
  const PlanReport profile = AnyNetwork{context, model, precision, {.rows = rows}}.profile(rows);
  std::set<std::string> names;
  bool is_portable = true;
  for (const PlanStep& step : profile.steps) {
    names.insert(step.kernel);
    is_portable = is_portable && !step.vendor;
  }
  std::cout << time_text(profile) << " by " << listed(names, [](const std::string& name) { return name; });
  if (!is_portable)
    std::cout << "; portable "
              << time_text(AnyNetwork{portable, model, precision, {.rows = rows}}.profile(rows));
  std::cout << '\n';
  print_notes(profile);
}

void examine(const DoctorOptions& options) {
  const Context context{options.device};
  describe(context.device());
  std::vector precisions{ElementType::float32, ElementType::float16};
  if (context.device().has_double) precisions.push_back(ElementType::float64);
  if (options.precision) precisions = {*options.precision};

  std::cout.precision(2);
  std::cout << "\nEach strategy against the reference:\n";
  std::size_t failures = 0;
  for (const ElementType precision : precisions) failures += check_strategies(context, precision);

  std::cout << "\nTimes on the device, without the copies:\n";
  const Context portable{context.queue(), {.portable = true}};
  const std::size_t batch = context.device().kind == DeviceKind::cpu ? 256 : 4096;
  for (const ElementType precision : precisions) {
    if (precision == ElementType::float64 && !options.precision) continue;
    time_case(context, portable, precision, {512, 512, 512}, 1);
    time_case(context, portable, precision, {512, 512, 512}, batch);
    time_case(context, portable, precision, {64, 64, 64, 64}, 16 * batch);
  }
  if (failures > 0)
    throw Error(cat(counted(failures, "check"), " failed; please report it, with the text above"));
  std::cout << "\nAll results were right.\n";
}

}  // namespace

void add_doctor_command(CLI::App& app) {
  const auto options = std::make_shared<DoctorOptions>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Check and time this device, and print a report to send us");
  add_device_option(command, options->device);
  add_precision_option(command, options->precision, "Only this one; default: all that the device has");
  command.callback([options] { examine(*options); });
}

}  // namespace lamina::cli
