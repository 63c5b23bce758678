// The command line of `lamina train`.
#pragma once

#include <CLI/CLI.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <lamina/train.hpp>

#include "options.hpp"
#include "train/example_table.hpp"

namespace lamina::cli {

struct TrainOptions {
  std::string inputs;
  std::string targets;
  std::vector<std::string> validation;
  std::string output;
  std::string history;
  CsvOptions csv;
  TableOptions table;
  double holdout = 0.2;

  std::vector<std::size_t> layers;
  RandomModelOptions fresh;
  std::string start;
  InputShapes shapes;

  static constexpr std::size_t default_epochs = 10;
  std::optional<std::size_t> epochs;
  std::optional<Loss> loss;
  TrainerOptions trainer;
  std::string device;
  std::optional<ElementType> precision;

  void add_to(CLI::App& command) {
    add_files(command);
    add_model(command);
    add_schedule(command);
    add_optimizer(command);
    add_device_option(command, device);
    const std::map<std::string, ElementType> types{
        {"half", ElementType::float16}, {"float", ElementType::float32}, {"double", ElementType::float64}};
    add_choice(command, "-p,--precision", precision, types, "Default: double for a double model, else float");
    command.add_flag("--fast", trainer.fast, "In float, trade accuracy (to 2e-3) for speed");
    add_csv_options(command, csv);
    add_table(command);
  }

  /// Checks what the parser cannot, and passes the settings on.
  void complete() {
    const bool has_pair = !targets.empty();
    if (!has_pair && table.target.empty()) throw CLI::RequiredError("Y or --target NAME");
    if (has_pair && layers.empty() && start.empty()) throw CLI::RequiredError("--layers or --from");
    if (has_pair && layers.size() == 1)
      throw CLI::ValidationError("--layers", "give the input's width and at least one more");
    fresh.seed = trainer.seed;
    std::visit([this](auto& optimizer) { apply_settings(optimizer); }, trainer.optimizer);
    if (!settings_.empty())
      throw CLI::ValidationError(settings_.begin()->first, "not a setting of this --optimizer");
    try {
      validate(trainer.optimizer);
    } catch (const ArgumentError& error) {
      throw CLI::ValidationError(error.what());
    }
  }

 private:
  static CLI::Validator positive() { return CLI::Range(1, INT32_MAX).description(""); }

  void add_files(CLI::App& command) {
    command.add_option("X", inputs, "A .npy or CSV file of input rows; with --target, the whole table")
        ->required();
    command.add_option("Y", targets, "One column of class numbers from 0, or a row of targets for each");
    command.add_option("-o,--output", output, "The ONNX file to write")->required();
    command.add_option("--validation", validation, "An X and a Y whose loss is only measured")
        ->expected(2)
        ->type_name("FILE");
    command.add_option("--history", history, "A CSV file of each epoch's losses; - for standard output");
  }

  void add_table(CLI::App& command) {
    const std::string group = "One table";
    CLI::Option* target = command.add_option("--target", table.target, "The column to learn from the others")
                              ->type_name("NAME")
                              ->group(group);
    for (const char* other :
         {"Y", "--validation", "--from", "--output-activation", "--no-header", "--by-position"})
      target->excludes(other);
    add_names_option(command, "--ignore", table.ignore, "Columns to leave out, such as an id")
        ->needs(target)
        ->group(group);
    add_names_option(command, "--categories", table.categories,
                     "Columns that hold names, though they look like numbers")
        ->needs(target)
        ->group(group);
    const auto is_share = [](const std::string& text) {
      const double share = parse_number(text, '.').value_or(-1);
      return share >= 0 && share < 1 ? "" : cat(excerpt(text), " is not a share from 0 to below 1");
    };
    command.add_option("--holdout", holdout, cat("The share of the rows to measure on; default: ", holdout))
        ->check(is_share)
        ->needs(target)
        ->group(group);
  }

  void add_model(CLI::App& command) {
    const std::map<std::string, Activation> activations{
        {"identity", Activation::identity}, {"tanh", Activation::tanh},
        {"sigmoid", Activation::sigmoid},   {"relu", Activation::relu},
        {"elu", Activation::elu},           {"gelu", Activation::gelu},
        {"silu", Activation::silu},         {"softplus", Activation::softplus},
        {"softmax", Activation::softmax}};
    CLI::Option* from =
        command.add_option("--from", start, "An ONNX file to start from, instead of --layers");
    command.add_option("--only", trainer.output, "The output to train, if it has several")->needs(from);
    add_shape_option(command, shapes)->needs(from);
    command
        .add_option("--layers", layers,
                    "The widths from input to output; with --target, the hidden ones (64,64)")
        ->type_name("N,N...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(positive())
        ->excludes(from);
    add_choice(command, "--activation", fresh.hidden, activations, "After each hidden layer; default: tanh")
        ->excludes(from);
    add_choice(command, "--output-activation", fresh.output, activations, "Default: identity")
        ->excludes(from);
  }

  void add_schedule(CLI::App& command) {
    const std::map<std::string, Loss> losses{{"mse", Loss::mean_squared_error},
                                             {"mean-squared-error", Loss::mean_squared_error},
                                             {"cross-entropy", Loss::cross_entropy}};
    add_choice(command, "--loss", loss, losses, "Default: cross-entropy for class numbers, else mse");
    command
        .add_option_function<std::size_t>(
            "--epochs", [this](std::size_t count) { epochs = count; },
            cat("Default: ", default_epochs, "; with --target, while it improves"))
        ->check(positive());
    CLI::Option* batch = command.add_option("--batch", trainer.batch_rows,
                                            "Rows for each step; default: 128 with Adam, else all");
    batch->check(positive());
    command
        .add_flag_callback(
            "--full-batch", [this] { trainer.batch_rows = full_batch; }, "One step for all rows")
        ->excludes(batch);
    command.add_option("--seed", trainer.seed, "For the first weights and the order of the rows; default: 0");
  }

  void add_optimizer(CLI::App& command) {
    const std::map<std::string, Optimizer> optimizers{
        {"adam", Adam{}}, {"rprop", Rprop{}}, {"backprop", Backprop{}}, {"manhattan", Manhattan{}}};
    add_choice(command, "--optimizer", trainer.optimizer, optimizers, "Default: adam")->group("Optimizer");
    const auto add = [&](const std::string& name, const std::string& help) {
      const auto keep = [this, name](double value) { settings_[name] = value; };
      command.add_option_function<double>(name, keep, help)->group("Optimizer");
    };
    add("--rate", cat("adam (", Adam{}.rate, "), backprop (", Backprop{}.rate, "); manhattan's step (",
                      Manhattan{}.step, "); rprop's first step (", Rprop{}.first_step, ')'));
    add("--momentum", cat("backprop (", Backprop{}.momentum, "); adam's beta1 (", Adam{}.beta1, ')'));
    add("--grow", cat("rprop's factor when the sign holds (", Rprop{}.grow, ')'));
    add("--shrink", cat("rprop's factor when it flips (", Rprop{}.shrink, ')'));
    add("--smallest-step", cat("rprop (", Rprop{}.smallest_step, ')'));
    add("--largest-step", cat("rprop (", Rprop{}.largest_step, ')'));
  }

  void take(const std::string& name, double& setting) {
    if (const auto given = settings_.extract(name)) setting = given.mapped();
  }

  void apply_settings(Manhattan& manhattan) { take("--rate", manhattan.step); }

  void apply_settings(Adam& adam) {
    take("--rate", adam.rate);
    take("--momentum", adam.beta1);
  }

  void apply_settings(Backprop& backprop) {
    take("--rate", backprop.rate);
    take("--momentum", backprop.momentum);
  }

  void apply_settings(Rprop& rprop) {
    take("--rate", rprop.first_step);
    take("--grow", rprop.grow);
    take("--shrink", rprop.shrink);
    take("--smallest-step", rprop.smallest_step);
    take("--largest-step", rprop.largest_step);
  }

  /// By option, until the optimizer takes them.
  std::map<std::string, double> settings_;
};

}  // namespace lamina::cli
