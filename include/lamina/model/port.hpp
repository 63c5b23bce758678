#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/base/elements.hpp>
#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>

namespace lamina {

/// An input or an output of a model.
struct Port {
  std::string name;
  /// Elements in one row.
  std::size_t width = 0;
  /// As the model declares it. A call may pass any other type, which is converted.
  ElementType type = ElementType::float32;
  /// For text, which is a class that comes out or a category that goes in: its values are indices into this
  /// list.
  std::vector<std::string> labels = {};
  /// A name for each of its columns, or none.
  std::vector<std::string> columns = {};
  /// For an output whose file has another that lamina cannot compute: no call takes it without its name.
  bool needs_name = false;
  /// The axes of a row that are longer than 1, if a file declares them.
  std::vector<std::size_t> shape = {};

  /// Whether an array's last axes are those of `shape` in another order, such as channels last for first.
  [[nodiscard]] bool is_transposed_in(std::vector<std::size_t> axes) const {
    std::erase(axes, 1);
    if (axes.size() < shape.size()) return false;
    const auto row = axes.end() - static_cast<std::ptrdiff_t>(shape.size());
    return !std::equal(row, axes.end(), shape.begin()) && std::is_permutation(row, axes.end(), shape.begin());
  }
};

/// The caller's data for one named input: a view of any contiguous range, holding whole rows.
struct Input {
  template <detail::ElementRange Range>
  Input(std::string_view port, const Range& range) : name(port), elements(elements_of(range)) {}

  /// `size` elements of a type that is known only at run time.
  Input(std::string_view port, const void* data, std::size_t size, ElementType type)
      : name(port), elements{static_cast<const std::byte*>(data), size, type} {}

  std::string_view name;
  ConstElements elements;
};

/// The caller's memory for one named output: a view of any contiguous range, of exactly the result's size.
struct Output {
  template <detail::WritableRange Range>
  Output(std::string_view port, Range&& range) : name(port), elements(writable_elements_of(range)) {}

  /// `size` elements of a type that is known only at run time.
  Output(std::string_view port, void* data, std::size_t size, ElementType type)
      : name(port), elements{static_cast<std::byte*>(data), size, type} {}

  std::string_view name;
  Elements elements;
};

namespace detail {

inline std::string quoted_names(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const Port& port : ports) names.push_back(cat('"', port.name, '"'));
  return names.empty() ? "none" : join(names);
}

/// `side` is "input" or "output", here and below. The search starts at `likeliest`, and wraps around.
inline std::size_t index_of_port(const std::vector<Port>& ports, std::string_view name, std::string_view side,
                                 std::size_t likeliest = 0) {
  for (std::size_t step = 0; step < ports.size(); ++step) {
    const std::size_t index = (likeliest + step) % ports.size();
    if (ports[index].name == name) return index;
  }
  throw ArgumentError(
      cat("the model has no ", side, " \"", name, "\"; its ", side, "s are ", quoted_names(ports)));
}

/// For a call that names no port: `port` must not stand in for one that the caller may mean.
inline const Port& unnamed_port(const Port& port) {
  if (!port.needs_name) return port;
  throw ArgumentError(
      cat("the model's file has an output that lamina cannot compute, which OnnxReport lists; if \"",
          port.name, "\" is the one you want, name it in the call or in OnnxOptions::outputs"));
}

inline const Port& only_port(const std::vector<Port>& ports, std::string_view side) {
  if (ports.size() == 1) return unnamed_port(ports.front());
  throw ArgumentError(cat("this call needs a model with one ", side, ", and this one has ", ports.size(),
                          " (", quoted_names(ports), "); use the form that takes names"));
}

inline std::size_t whole_rows(const Port& input, std::size_t size) {
  if (size % input.width == 0) return size / input.width;
  throw ArgumentError(cat("the input \"", input.name, "\" has ", size, " values, and a row has ", input.width,
                          "; pass a whole number of rows"));
}

}  // namespace detail
}  // namespace lamina
