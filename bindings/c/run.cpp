#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "handles.hpp"

namespace lamina::c {
namespace {

/// `side` is "input" or "output", here and below.
const Port& port_named(const std::vector<Port>& ports, const char* name, std::string_view side) {
  return name == nullptr ? detail::only_port(ports, side) : ports[detail::index_of_port(ports, name, side)];
}

/// A transposed array has the right size, so only its width gives it away.
void require_width(const Port& port, std::size_t width, std::string_view side) {
  if (width == 0 || width == port.width) return;
  throw ArgumentError(detail::cat("the ", side, " \"", port.name, "\" has ", port.width,
                                  " values in a row, and its array has ", width, "; pass x[rows][",
                                  port.width, "] in C, or x(", port.width, ", rows) in Fortran"));
}

/// Each thread keeps its lists, so that a warm call allocates nothing.
template <class Tensor, class Given>
std::span<const Tensor> host_tensors(const std::vector<Port>& ports, std::span<const Given> given,
                                     std::string_view side) {
  thread_local std::vector<Tensor> tensors;
  tensors.clear();
  for (const Given& tensor : given) {
    const Port& port = port_named(ports, tensor.name, side);
    require_width(port, tensor.width, side);
    tensors.emplace_back(port.name, tensor.data, tensor.size, element_type(tensor.type));
  }
  return tensors;
}

template <class Tensor>
std::vector<Tensor> device_tensors(const Context& context, const std::vector<Port>& ports,
                                   std::span<const lamina_buffer> given, std::string_view side) {
  std::vector<Tensor> tensors;
  for (const lamina_buffer& buffer : given) {
    const Port& port = port_named(ports, buffer.name, side);
    AnyArray view{context,
                  element_type(buffer.type),
                  retained<cl::Buffer>(buffer.memory, "memory"),
                  {buffer.rows, port.width, buffer.offset, buffer.stride}};
    tensors.emplace_back(port.name, view);
  }
  return tensors;
}

lamina_status run_unnamed(lamina_network* network, lamina_type type, const void* x, std::size_t x_size,
                          void* y, std::size_t y_size) {
  const lamina_input input{nullptr, type, x, x_size, 0};
  const lamina_output output{nullptr, type, y, y_size, 0};
  return lamina_run(network, &input, 1, &output, 1);
}

}  // namespace
}  // namespace lamina::c

using namespace lamina::c;

lamina_status lamina_run_float(lamina_network* network, const float* x, size_t x_size, float* y,
                               size_t y_size) {
  return run_unnamed(network, LAMINA_FLOAT32, x, x_size, y, y_size);
}

lamina_status lamina_run_double(lamina_network* network, const double* x, size_t x_size, double* y,
                                size_t y_size) {
  return run_unnamed(network, LAMINA_FLOAT64, x, x_size, y, y_size);
}

lamina_status lamina_run(lamina_network* network, const lamina_input* inputs, size_t input_count,
                         const lamina_output* outputs, size_t output_count) {
  return guarded([&] {
    lamina::AnyNetwork& net = required(network, "network")->network;
    const auto from = host_tensors<lamina::Input>(net.inputs(), list(inputs, input_count, "inputs"), "input");
    net.run(from,
            host_tensors<lamina::Output>(net.outputs(), list(outputs, output_count, "outputs"), "output"));
  });
}

lamina_status lamina_enqueue(lamina_network* network, const lamina_buffer* inputs, size_t input_count,
                             const lamina_buffer* outputs, size_t output_count, const cl_event* wait_for,
                             size_t wait_count, cl_event* done) {
  return guarded([&] {
    if (done != nullptr) *done = nullptr;
    lamina::AnyNetwork& net = required(network, "network")->network;
    const auto from = device_tensors<lamina::ArrayInput>(network->context, net.inputs(),
                                                         list(inputs, input_count, "inputs"), "input");
    const auto to = device_tensors<lamina::ArrayOutput>(network->context, net.outputs(),
                                                        list(outputs, output_count, "outputs"), "output");
    std::vector<cl::Event> events;
    for (cl_event event : list(wait_for, wait_count, "wait_for"))
      events.push_back(retained<cl::Event>(event, "wait_for[i]"));

    if (events.empty() && done == nullptr) {
      net.submit(from, to);
      return;
    }
    cl::Event event = net.enqueue(from, to, events);
    if (done != nullptr) *done = std::exchange(event(), nullptr);
  });
}
