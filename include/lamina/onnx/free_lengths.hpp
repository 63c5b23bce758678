// The axes that a file leaves free, and the lengths that the caller gives them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <lamina/onnx/format/messages.hpp>
#include <lamina/onnx/options.hpp>
#include <lamina/onnx/tensor/shape.hpp>

namespace lamina::detail::onnx {

/// An axis of an input.
struct Dimension {
  /// Nothing while it is free.
  std::optional<std::int64_t> length;
  /// Whether the file left it free, and what it calls it then.
  bool was_free = false;
  std::string_view name = {};
};

using Dimensions = std::vector<Dimension>;

inline std::string shape_text(const Dimensions& axes) {
  std::vector<std::string> lengths;
  for (const Dimension& axis : axes)
    lengths.push_back(axis.length ? cat(*axis.length) : axis.name.empty() ? "?" : excerpt(axis.name));
  return shape_text<std::string>(lengths);
}

inline std::string_view tensor_type_of(const NamedMessage& input) {
  return bytes_in(bytes_in(input.message, ValueInfoField::type), TypeField::tensor_type);
}

/// Exporters mark an unknown length with a name, with no value, with -1, or on the first axis with 0.
inline std::optional<Dimensions> declared_dimensions(const NamedMessage& input) {
  const Names shapes = all_bytes_in(tensor_type_of(input), TensorTypeField::shape);
  if (shapes.empty()) return std::nullopt;
  Dimensions axes;
  for (const std::string_view dimension : all_bytes_in(shapes.back(), ShapeField::dim)) {
    const Integers value = integers_in(dimension, DimensionField::value);
    const bool is_free = value.empty() || value.back() == -1 || (value.back() == 0 && axes.empty());
    axes.push_back(is_free ? Dimension{{}, true, bytes_in(dimension, DimensionField::param)}
                           : Dimension{value.back()});
  }
  return axes;
}

/// Applies OnnxOptions::shapes. A named length holds in the other inputs too.
class GivenLengths {
 public:
  GivenLengths(const std::vector<NamedMessage>& inputs, const InputShapes& shapes) {
    if (shapes.empty()) return;
    std::vector<Port> ports;
    ports.reserve(inputs.size());
    for (const NamedMessage& input : inputs) ports.push_back({std::string{input.name}});
    for (const auto& [name, shape] : shapes) add(inputs[index_of_port(ports, name, "input")], shape);
  }

  [[nodiscard]] std::optional<Dimensions> of(const NamedMessage& input) const {
    if (const auto given = by_input_.find(input.name); given != by_input_.end()) return given->second;
    std::optional<Dimensions> axes = declared_dimensions(input);
    if (!axes) return axes;
    for (Dimension& axis : *axes) {
      if (const auto named = by_name_.find(axis.name); named != by_name_.end()) axis.length = named->second;
    }
    return axes;
  }

 private:
  void add(const NamedMessage& input, const Shape& shape) {
    Dimensions axes = declared_dimensions(input).value_or(Dimensions(shape.size(), {{}, true}));
    bool fits = axes.size() == shape.size();
    for (std::size_t i = 0; fits && i < axes.size(); ++i) {
      fits = shape[i] != 0 && shape[i] <= max_width &&
             (axes[i].was_free || axes[i].length == static_cast<std::int64_t>(shape[i]));
    }
    if (!fits) {
      throw ArgumentError(cat("the input ", in_quotes(input.name), " has the shape ", shape_text(axes),
                              " and was given ", shape_text(shape),
                              "; keep its fixed lengths, and give each ", "free one a length from 1 to ",
                              max_width));
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
      axes[i].length = static_cast<std::int64_t>(shape[i]);
      if (axes[i].name.empty()) continue;
      // Some converters give all free axes one name, which then says nothing.
      std::optional<std::int64_t>& named = by_name_.emplace(axes[i].name, axes[i].length).first->second;
      if (named != axes[i].length) named.reset();
    }
    by_input_.emplace(input.name, std::move(axes));
  }

  std::unordered_map<std::string_view, Dimensions> by_input_;
  std::unordered_map<std::string_view, std::optional<std::int64_t>> by_name_;
};

/// The free axis that is called the batch, or else the first free one that was given the length 1.
inline std::optional<std::size_t> likely_batch_axis(const Dimensions& axes) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (contains(lower_case(std::string{axes[i].name}), "batch")) return i;
    if (!found && axes[i].was_free && axes[i].length == 1) found = i;
  }
  return found;
}

inline std::string shape_remedy(std::string_view input, const Dimensions& axes,
                                std::optional<std::size_t> batch_axis) {
  std::vector<std::string> example;
  for (std::size_t i = 0; i < smaller(axes.size(), max_rank); ++i)
    example.push_back(axes[i].length ? cat(*axes[i].length) : i == batch_axis ? "1" : "LENGTH");
  return cat("give the length of the sequence with --shape ", excerpt(input), '=', join(example, ","),
             " or OnnxOptions::shapes");
}

[[noreturn]] inline void refuse_free_lengths(std::string_view input, const Dimensions& axes,
                                             const Indices& free_axes) {
  const std::size_t batch_axis = likely_batch_axis(axes).value_or(free_axes.front());
  std::vector<std::string> unknown;
  for (const std::size_t axis : free_axes) {
    if (axis != batch_axis) unknown.push_back(cat(axis));
  }
  throw Unsupported(cat("its shape ", shape_text(axes), " has no fixed length on axis ",
                        join(unknown, " and "), ", and only the batch may vary; ",
                        shape_remedy(input, axes, batch_axis)));
}

}  // namespace lamina::detail::onnx
