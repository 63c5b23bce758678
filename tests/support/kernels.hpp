#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "support/device.hpp"

namespace lamina::test {

/// Every "strategy:shape" that this device offers for some part of `model`. It builds no kernel.
std::set<std::string> kernels_for(const Model& model, ElementType precision, std::size_t rows, bool fast);

template <class T>
std::set<std::string> kernels_for(const Model& model, std::size_t rows, bool fast = false) {
  return kernels_for(model, detail::element_type_of<T>(), rows, fast);
}

}  // namespace lamina::test
