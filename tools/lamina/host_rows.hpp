#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/lamina.hpp>

namespace lamina::cli {

/// Host memory for some rows of one port, in the port's type.
class HostRows {
 public:
  HostRows(Port port, std::size_t capacity) : port_(std::move(port)), bytes_(capacity * row_bytes(port_)) {}

  static std::size_t row_bytes(const Port& port) { return port.width * size_of(port.type); }

  [[nodiscard]] const Port& port() const { return port_; }

  /// The first `rows` rows.
  Elements elements(std::size_t rows) { return {bytes_.data(), rows * port_.width, port_.type}; }

  /// The first `rows` rows, as an Input or an Output.
  template <class View>
  View view(std::size_t rows) {
    return {port_.name, bytes_.data(), rows * port_.width, port_.type};
  }

 private:
  Port port_;
  std::vector<std::byte> bytes_;
};

/// The port as a network of that precision holds it: reals in the precision, and integers as they are.
inline Port at_precision(Port port, ElementType precision) {
  if (is_real(port.type)) port.type = precision;
  return port;
}

/// What one row costs; at least 1.
inline std::uint64_t multiplications_per_row(const Model& model) {
  std::uint64_t count = 1;
  for (const LayerInfo& layer : layers(model)) count += layer.multiplications;
  return count;
}

/// Host memory for a batch of all of a model's inputs and outputs.
struct ModelRows {
  ModelRows(const Model& model, ElementType precision, std::size_t capacity) {
    for (const Port& port : model.inputs()) inputs.emplace_back(at_precision(port, precision), capacity);
    for (const Port& port : model.outputs()) outputs.emplace_back(at_precision(port, precision), capacity);
  }

  static std::size_t row_bytes(const Model& model, ElementType precision) {
    std::size_t bytes = 0;
    for (const Port& port : model.inputs()) bytes += HostRows::row_bytes(at_precision(port, precision));
    for (const Port& port : model.outputs()) bytes += HostRows::row_bytes(at_precision(port, precision));
    return bytes;
  }

  template <class View>
  static std::vector<View> views(std::vector<HostRows>& tensors, std::size_t rows) {
    std::vector<View> result;
    result.reserve(tensors.size());
    for (HostRows& tensor : tensors) result.push_back(tensor.view<View>(rows));
    return result;
  }

  std::vector<Input> input_views(std::size_t rows) { return views<Input>(inputs, rows); }
  std::vector<Output> output_views(std::size_t rows) { return views<Output>(outputs, rows); }

  std::vector<HostRows> inputs;
  std::vector<HostRows> outputs;
};

}  // namespace lamina::cli
