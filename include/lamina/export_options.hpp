#pragma once

#include <cstddef>
#include <string>

#include <lamina/base/element_type.hpp>

namespace lamina {

/// For `export_opencl`.
struct ExportOptions {
  /// The function's name. Every other name in the text starts with it too.
  std::string name = "network";
  /// float32 or float64.
  ElementType precision = ElementType::float32;
  /// The constant memory that the weights may take. Every full-profile device has the default.
  std::size_t constant_bytes = std::size_t{64} << 10U;
};

}  // namespace lamina
