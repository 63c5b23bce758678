// One call on host memory, from Python's arguments to its result.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "numpy.hpp"
#include "ports.hpp"

namespace lamina::python {

class HostCall {
 public:
  /// `source` is a Network or a Model. If `out` is None, the outputs go to new arrays.
  template <class Source>
  HostCall(const Source& source, ElementType precision, nb::handle x, nb::handle out)
      : ports_(source.outputs()), is_new_(out.is_none()) {
    const bool needs_names = source.inputs().size() > 1 && !nb::isinstance<nb::dict>(x);
    const nb::object given =
        needs_names ? imported("lamina._tensors", "by_name")(x, source.inputs()) : nb::borrow(x);
    for_each_port(source.inputs(), given, "input",
                  [&](const Port& port, nb::handle values) { read(port, values); });

    if (is_new_) {
      result_ = make_outputs(ports_, x, [&](const Port& port) { return allocate(port, precision); });
    } else {
      result_ = nb::borrow(out);
      for_each_port(ports_, out, "output", [&](const Port& port, nb::handle memory) { write(port, memory); });
    }
  }

  /// Calls `compute(inputs, outputs)` with the interpreter's lock released.
  template <class Compute>
  nb::object run(const Compute& compute) {
    without_gil([&] { compute(inputs_, outputs_); });
    if (is_new_) spell_labels();
    return std::move(result_);
  }

 private:
  void read(const Port& port, nb::handle values) {
    const ReadArray& input = read_arrays_.emplace_back(read_array(values, "as_input", port));
    input.require_order_of(port);
    const std::size_t rows = input.rows(port.width, port.name);
    if (inputs_.empty()) rows_ = rows;
    is_lone_row_ = is_lone_row_ || input.array.ndim() == (port.width > 1 ? 1 : 0);
    inputs_.emplace_back(port.name, input.array.data(), input.array.size(), input.type);
  }

  void write(const Port& port, nb::handle memory) {
    const WriteArray& output = write_arrays_.emplace_back(write_array(memory, port.name));
    const std::size_t size = output.rows(port.width, port.name) * port.width;
    outputs_.emplace_back(port.name, output.array.data(), size, output.type);
  }

  nb::object allocate(const Port& port, ElementType precision) {
    nb::object array =
        empty_array(is_lone_row_ ? nb::make_tuple(port.width) : nb::make_tuple(rows_, port.width),
                    result_type(port, precision));
    write(port, array);
    return array;
  }

  void spell_labels() {
    for (const Port& port : ports_) {
      if (port.labels.empty()) continue;
      const nb::object labels_of = imported("lamina._tensors", "labels_of");
      if (nb::isinstance<nb::dict>(result_)) {
        result_[port.name.c_str()] = labels_of(result_[port.name.c_str()], port);
      } else {
        result_ = labels_of(result_, port);
      }
    }
  }

  const std::vector<Port>& ports_;
  bool is_new_;
  std::size_t rows_ = 0;
  /// An input has no axis for rows, so the outputs get none either.
  bool is_lone_row_ = false;
  std::vector<ReadArray> read_arrays_;
  std::vector<WriteArray> write_arrays_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  nb::object result_;
};

}  // namespace lamina::python
