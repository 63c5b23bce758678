// What the parts of the extension share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <lamina/onnx.hpp>
#include <lamina/train.hpp>

namespace lamina::python {

namespace nb = nanobind;
using namespace nb::literals;
using detail::cat;

/// Lets other threads run during a call. Every call that may wait for a lock or a device needs it.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Action>
auto without_gil(const Action& action) {
  const nb::gil_scoped_release release;
  return action();
}

/// A function or a class of the package's Python half, such as ("lamina._tensors", "as_numbers").
inline nb::object imported(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

/// The choice of that name. `what` says what they are.
template <class Choice>
Choice named(std::string_view name, std::string_view what,
             std::initializer_list<std::pair<std::string_view, Choice>> choices) {
  std::vector<std::string> names;
  for (const auto& [known, choice] : choices) {
    if (name == known) return choice;
    names.emplace_back(known);
  }
  throw ArgumentError(cat('"', name, "\" is no ", what, "; use one of ", detail::join(names)));
}

using DeviceChoice = std::variant<std::monostate, Context, std::int64_t, std::string>;
Context context_of(const DeviceChoice& device);

using ModelSource = std::variant<Model, nb::bytes, std::filesystem::path>;
Model model_of(const ModelSource& source);

void bind_context(nb::module_& module);
void bind_model(nb::module_& module);
void bind_array(nb::module_& module);
void bind_network(nb::module_& module);
void bind_trainer(nb::module_& module);

}  // namespace lamina::python
