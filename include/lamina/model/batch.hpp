// Matching the tensors of a call to a model's ports.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <lamina/model/exact_integers.hpp>
#include <lamina/model/port.hpp>

namespace lamina::detail {

/// Puts the `member` of each named tensor at its port's index. Reusing `ordered` allocates nothing.
template <class Named, class Tensor>
void order_by_port(const std::vector<Port>& ports, std::span<const Named> given, Tensor Named::*member,
                   std::string_view side, std::vector<std::optional<Tensor>>& ordered) {
  ordered.assign(ports.size(), std::nullopt);
  std::size_t next = 0;  // so that tensors in the ports' order are each found at once
  for (const Named& tensor : given) {
    const std::size_t index = index_of_port(ports, tensor.name, side, next);
    next = index + 1;
    std::optional<Tensor>& place = ordered[index];
    if (place) throw ArgumentError(cat("the ", side, " \"", tensor.name, "\" is given twice; pass it once"));
    place = tensor.*member;
  }
}

template <class Tensor>
const Tensor& required_input(const std::vector<Port>& ports, const std::vector<std::optional<Tensor>>& inputs,
                             std::size_t index) {
  if (const std::optional<Tensor>& input = inputs[index]) return *input;
  throw ArgumentError(
      cat("the input \"", ports[index].name, "\" is missing; pass all of ", quoted_names(ports)));
}

template <class Byte>
void require_rows(const Port& port, std::string_view side, BasicElements<Byte> elements, std::size_t rows) {
  const std::size_t size = elements.size;
  if (elements.data == nullptr && size > 0)
    throw ArgumentError(
        cat("the ", side, " \"", port.name, "\" is a null pointer; pass memory for its ", size, " values"));
  if (size == rows * port.width) return;
  throw ArgumentError(cat("the ", side, " \"", port.name, "\" has ", size, " values; pass ",
                          rows * port.width, ", which is ", rows, rows == 1 ? " row of " : " rows of ",
                          port.width));
}

/// The host tensors of one call, checked and in the order of the ports. An output may be absent.
class HostBatch {
 public:
  void assign(const std::vector<Port>& input_ports, const std::vector<Port>& output_ports,
              std::span<const Input> inputs, std::span<const Output> outputs) {
    order_by_port(input_ports, inputs, &Input::elements, "input", named_inputs_);
    order_by_port(output_ports, outputs, &Output::elements, "output", outputs_);
    inputs_.clear();
    for (std::size_t i = 0; i < input_ports.size(); ++i) {
      inputs_.push_back(required_input(input_ports, named_inputs_, i));
      if (i == 0) rows_ = whole_rows(input_ports[i], inputs_[i].size);
      require_rows(input_ports[i], "input", inputs_[i], rows_);
      if (!is_real(input_ports[i].type)) require_integers(input_ports[i], inputs_[i]);
    }
    for (std::size_t i = 0; i < output_ports.size(); ++i) {
      if (const auto& output = outputs_[i]) require_rows(output_ports[i], "output", *output, rows_);
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<ConstElements>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<std::optional<Elements>>& outputs() const { return outputs_; }

 private:
  std::size_t rows_ = 0;
  std::vector<std::optional<ConstElements>> named_inputs_;
  std::vector<ConstElements> inputs_;
  std::vector<std::optional<Elements>> outputs_;
};

}  // namespace lamina::detail
