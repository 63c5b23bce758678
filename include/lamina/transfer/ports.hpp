// One row between the caller's tensors and host memory that a kernel reaches. `ports` follow the tensors'
// order.
#pragma once

#include <cstddef>
#include <span>

#include <lamina/transfer/tensors.hpp>

namespace lamina::detail::row {

inline void copy_inputs(std::span<const HostTensor> tensors, std::span<const Elements> ports) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].is_input) convert_elements(as_const(tensors[i].elements), ports[i]);
  }
}

inline void copy_outputs(std::span<const Elements> ports, std::span<const HostTensor> tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].is_input && tensors[i].is_wanted())
      convert_elements(as_const(ports[i]), tensors[i].elements);
  }
}

}  // namespace lamina::detail::row
