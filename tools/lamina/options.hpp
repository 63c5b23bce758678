// Options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>

#include "model_file.hpp"
#include "table/csv_layout.hpp"
#include "table/csv_number.hpp"
#include "text.hpp"

namespace lamina::cli {

/// An option whose value is one of the names in `choices`.
template <class Target, class Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::map<std::string, Choice>& choices, const std::string& help) {
  const auto set = [&target, choices](const std::string& chosen) { target = choices.at(chosen); };
  return command.add_option_function<std::string>(name, set, help)->check(CLI::IsMember(choices));
}

inline void add_device_option(CLI::App& command, std::string& device) {
  command.add_option("-d,--device", device, "An index, gpu or cpu, or part of a name; default: the best");
}

inline void add_precision_option(CLI::App& command, std::optional<ElementType>& precision,
                                 const std::string& help) {
  const std::map<std::string, ElementType> types{
      {"half", ElementType::float16}, {"float", ElementType::float32}, {"double", ElementType::float64}};
  add_choice(command, "-p,--precision", precision, types, help);
}

/// Where and how precisely to compute.
struct DeviceOptions {
  std::string device;
  std::optional<ElementType> precision;
  bool fast = false;
  /// Only `bench` offers it: nothing else calls a network row by row.
  bool resident = false;

  void add_to(CLI::App& command) {
    add_device_option(command, device);
    add_precision_option(command, precision, "Default: the model's own");
    command.add_flag("--fast", fast, "In float, trade accuracy (to 2e-3) for speed");
  }

  [[nodiscard]] ElementType precision_for(const Model& model) const {
    return precision.value_or(model.precision());
  }

  /// Prepared for batches of `rows`.
  [[nodiscard]] AnyNetwork network(const Context& context, const Model& model, std::size_t rows) const {
    const NetworkOptions settings{.rows = rows, .fast = fast, .resident = resident};
    return precision ? AnyNetwork{context, model, *precision, settings}
                     : AnyNetwork{context, model, settings};
  }

  /// "NVIDIA H200 in float32", to stand above any figure.
  [[nodiscard]] std::string title(const Context& context, const Model& model) const {
    return cat(context.device().name, " in ", name_of(precision_for(model)), fast ? ", fast" : "",
               resident ? ", resident" : "");
  }
};

/// `argument` is NAME=1,9,20. A scalar has nothing after the sign.
inline void add_shape(InputShapes& shapes, const std::string& argument) {
  const auto refuse = [&](std::string_view fault) {
    throw CLI::ValidationError("--shape", cat(excerpt(argument), fault));
  };
  const std::size_t sign = argument.rfind('=');
  if (sign == std::string::npos) refuse(" names no input; write NAME=1,9,20");
  std::vector<std::size_t> shape;
  for (std::size_t mark = sign; mark + 1 < argument.size();) {
    const std::size_t first = mark + 1;
    mark = std::min(argument.find(',', first), argument.size());
    const char* const end = argument.data() + mark;
    const std::from_chars_result parsed = std::from_chars(argument.data() + first, end, shape.emplace_back());
    if (parsed.ec != std::errc{} || parsed.ptr != end) refuse(" needs whole numbers, as in NAME=1,9,20");
  }
  if (!shapes.emplace(argument.substr(0, sign), shape).second)
    refuse(" names an input again; give it one shape");
}

inline CLI::Option* add_shape_option(CLI::App& command, InputShapes& shapes) {
  const auto set = [&shapes](const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) add_shape(shapes, argument);
  };
  return command
      .add_option_function<std::vector<std::string>>(
          "--shape", set, "The whole shape of an input that has a free length; may be repeated")
      ->type_name("NAME=N,N...")
      ->allow_extra_args(false);
}

/// Which model, and which of its outputs.
struct ModelOptions {
  std::string path;
  std::vector<std::string> outputs;
  InputShapes shapes;

  void add_path_to(CLI::App& command) {
    command.add_option("MODEL", path, "An ONNX file; - for standard input")->required();
    add_shape_option(command, shapes);
  }

  void add_to(CLI::App& command) {
    add_path_to(command);
    command.add_option("--only", outputs, "Compute only this output; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
  }

  [[nodiscard]] Model load() const {
    OnnxReport report;
    Model model = load_model(path, {.outputs = outputs, .report = &report, .shapes = shapes});
    require_answers(model, report, "--only NAME");
    return model;
  }
};

inline void add_rows_option(CLI::App& command, std::vector<std::size_t>& rows, const std::string& help) {
  constexpr int most = 1 << 30;
  command.add_option("-r,--rows", rows, help)
      ->type_name("N[,N...]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, most).description(""));
}

inline CLI::Option* add_names_option(CLI::App& command, const std::string& name,
                                     std::vector<std::string>& names, const std::string& help) {
  return command.add_option(name, names, help)
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

inline void add_seconds_option(CLI::App& command, double& seconds, const std::string& help) {
  const auto check = [](const std::string& text) {
    const double value = parse_number(text, '.').value_or(0);
    return value > 0 && value <= 86'400 ? "" : cat(excerpt(text), " is not a time above 0 and up to 86400");
  };
  command.add_option("-s,--seconds", seconds, cat(help, "; default: ", seconds))->check(check);
}

inline void add_csv_options(CLI::App& command, CsvOptions& csv) {
  const std::string group = "CSV input";
  command.add_flag("--empty-as-nan", csv.empty_as_nan, "Read empty cells as NaN, for models that impute")
      ->group(group);
  command
      .add_flag("--by-position", csv.by_position,
                "Take the columns in the file's order, whatever their names")
      ->group(group);
  command
      .add_flag_callback(
          "--no-comments", [&csv] { csv.has_comments = false; }, "A line that begins with # is a row")
      ->group(group);
  const auto header_flag = [&](const std::string& name, bool value, const std::string& help) {
    const auto set = [&csv, value] { csv.header = value; };
    return command.add_flag_callback(name, set, help)->group(group);
  };
  CLI::Option* header = header_flag("--header", true, "The first full line names the columns");
  header_flag("--no-header", false, "The first line is data")->excludes(header);

  const std::map<std::string, char> separators{
      {",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}};
  add_choice(command, "--separator", csv.separator, separators, "One of , ; | tab space")
      ->option_text("MARK")
      ->group(group);
  const std::map<std::string, char> marks{{".", '.'}, {",", ','}};
  add_choice(command, "--decimal", csv.decimal_mark, marks, "The decimal mark: . or ,")
      ->option_text("MARK")
      ->group(group);
}

}  // namespace lamina::cli
