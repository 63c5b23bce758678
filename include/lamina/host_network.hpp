#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include <lamina/base/api.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// A Model as a careful C++ programmer would run it without OpenCL: on the calling thread, a row at a time,
/// in loops that the compiler vectorises. It is what a device has to beat; `reference` is built only to be
/// right. Calls from several threads take turns.
class HostNetwork {
 public:
  /// Products are computed in double for a `precision` of float64, and otherwise in float.
  LAMINA_API explicit HostNetwork(const Model& model, ElementType precision);

  LAMINA_API HostNetwork(HostNetwork&& other) noexcept;
  LAMINA_API HostNetwork& operator=(HostNetwork&& other) noexcept;
  LAMINA_API ~HostNetwork();

  /// Runs on named tensors, as a Network does.
  LAMINA_API void run(std::span<const Input> inputs, std::span<const Output> outputs);

  void run(std::initializer_list<Input> inputs, std::initializer_list<Output> outputs) {
    run(std::span(inputs), std::span(outputs));
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/host_network.hpp>
#endif
