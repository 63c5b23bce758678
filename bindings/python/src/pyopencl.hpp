// OpenCL objects to and from pyopencl. `kind` is the name of its class.
#pragma once

#include <cstdint>

#include "module.hpp"

namespace lamina::python {

template <class Owner>
Owner from_pyopencl(nb::handle object, const char* kind) {
  const auto handle = nb::cast<std::intptr_t>(imported("lamina._opencl", "handle_of")(object, kind));
  return Owner{reinterpret_cast<typename Owner::cl_type>(handle), /*retainObject=*/true};
}

template <class Owner>
nb::object to_pyopencl(const Owner& owner, const char* kind) {
  return imported("lamina._opencl", "wrap")(reinterpret_cast<std::intptr_t>(owner()), kind);
}

}  // namespace lamina::python
