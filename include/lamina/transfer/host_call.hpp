#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <lamina/device/memory.hpp>
#include <lamina/model/batch.hpp>
#include <lamina/model/model.hpp>

namespace lamina::detail {

/// One tensor of a call from the host.
struct HostTensor {
  /// The caller's memory: only read for an input, and empty for an output that the caller does not want.
  Elements elements;
  std::size_t width = 0;
  /// The type in which it crosses to or from the device.
  ElementType wire = ElementType::float32;
  bool is_input = false;

  [[nodiscard]] bool is_wanted() const { return elements.data != nullptr; }
  [[nodiscard]] bool is_result() const { return !is_input && is_wanted(); }
  [[nodiscard]] std::size_t wire_bytes(std::size_t rows) const { return rows * width * size_of(wire); }
  [[nodiscard]] bool overlaps(Elements other) const {
    constexpr std::less<> before;
    return before(other.data, elements.data + elements.bytes()) &&
           before(elements.data, other.data + other.bytes());
  }
  [[nodiscard]] Elements slice(std::size_t first, std::size_t rows) const {
    return elements.slice(first * width, rows * width);
  }
  [[nodiscard]] DeviceView view(cl_mem buffer, std::size_t rows) const {
    return {buffer, wire, rows, width, 0, width};
  }
};

/// The checked tensors of one `run`, in the order of the ports, inputs first. Reusing it allocates nothing.
class HostCall {
 public:
  /// `native` has the width and stored type of each port.
  void assign(const Model& model, std::span<const Input> inputs, std::span<const Output> outputs,
              const std::vector<DeviceView>& native) {
    batch_.assign(model.inputs(), model.outputs(), inputs, outputs);
    tensors_.clear();
    copies_.resize(batch_.inputs().size());
    for (const ConstElements& input : batch_.inputs()) {
      add({const_cast<std::byte*>(input.data), input.size, input.type}, native, true);
    }
    for (const auto& output : batch_.outputs()) add(output.value_or(Elements{}), native, false);
    for (std::size_t i = 0; i < batch_.inputs().size(); ++i) {
      Elements& input = tensors_[i].elements;
      if (!overlaps_an_output(input)) continue;
      copies_[i].assign(input.data, input.data + input.bytes());
      input.data = copies_[i].data();
    }
  }

  [[nodiscard]] std::size_t rows() const { return batch_.rows(); }
  [[nodiscard]] const std::vector<HostTensor>& tensors() const { return tensors_; }

  /// Bytes that cross for each row, both ways.
  [[nodiscard]] std::size_t row_bytes() const {
    std::size_t total = 0;
    for (const HostTensor& tensor : tensors_) total += tensor.is_wanted() ? tensor.wire_bytes(1) : 0;
    return total;
  }

  /// Converts the inputs into `ports`, which have room for them and follow the tensors' order.
  void copy_inputs(std::span<const Elements> ports) const {
    for (std::size_t i = 0; i < batch_.inputs().size(); ++i)
      convert_elements(as_const(tensors_[i].elements), ports[i].slice(0, tensors_[i].elements.size));
  }

  /// Converts the outputs that are wanted out of `ports`.
  void copy_outputs(std::span<const Elements> ports) const {
    for (std::size_t i = batch_.inputs().size(); i < tensors_.size(); ++i) {
      const HostTensor& output = tensors_[i];
      if (output.is_wanted())
        convert_elements(as_const(ports[i].slice(0, output.elements.size)), output.elements);
    }
  }

 private:
  void add(Elements elements, const std::vector<DeviceView>& native, bool is_input) {
    const DeviceView& port = native[tensors_.size()];
    // Devices convert between float and half many times faster than portable host code does.
    const bool as_float =
        port.type == ElementType::float16 && elements.type == ElementType::float32 && elements.size > 4096;
    tensors_.push_back({elements, port.width, as_float ? elements.type : port.type, is_input});
  }

  [[nodiscard]] bool overlaps_an_output(Elements input) const {
    return std::any_of(tensors_.begin(), tensors_.end(),
                       [&](const HostTensor& tensor) { return !tensor.is_input && tensor.overlaps(input); });
  }

  HostBatch batch_;
  std::vector<HostTensor> tensors_;
  std::vector<Bytes> copies_;
};

}  // namespace lamina::detail
