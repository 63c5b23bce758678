#pragma once

#include <cstddef>

#include <lamina/base/element_type.hpp>
#include <lamina/device/opencl.hpp>

namespace lamina::detail {

/// Rows in a device buffer that someone else keeps alive. `offset` and `stride` count elements.
struct DeviceView {
  cl_mem buffer = nullptr;
  ElementType type = ElementType::float32;
  std::size_t rows = 0;
  std::size_t width = 0;
  std::size_t offset = 0;
  std::size_t stride = 0;

  /// Elements from the first to just past the last.
  [[nodiscard]] std::size_t extent() const { return rows == 0 ? 0 : (rows - 1) * stride + width; }

  [[nodiscard]] DeviceView slice(std::size_t first_row, std::size_t count) const {
    return {buffer, type, count, width, offset + first_row * stride, stride};
  }

  bool operator==(const DeviceView&) const = default;
};

}  // namespace lamina::detail
