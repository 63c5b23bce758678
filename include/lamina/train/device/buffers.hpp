#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include <lamina/base/elements.hpp>
#include <lamina/device/memory.hpp>

namespace lamina::detail {

/// A buffer that is zero at first.
class ZeroedBuffer {
 public:
  ZeroedBuffer() = default;
  ZeroedBuffer(Device& device, ElementType type, std::size_t size)
      : buffer_(make_buffer(device, larger(size, 1) * size_of(type))),
        bytes_(larger(size, 1) * size_of(type)) {
    clear(device);
  }

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] const DeviceBuffer& shared() const { return buffer_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void fill(Device& device, ElementType type, double value) const {
    std::array<std::byte, sizeof value> pattern{};
    write_elements(&value, {pattern.data(), 1, type});
    device.queue.fill(buffer_, bytes_, std::span{pattern}.first(size_of(type)));
  }

  void clear(Device& device) const { fill(device, ElementType::int32, 0); }

  /// `source` has the same size.
  void copy_from(Device& device, const ZeroedBuffer& source) const {
    device.queue.copy(source.buffer_, 0, buffer_, 0, bytes_);
  }

  /// Waits for the first `bytes`.
  [[nodiscard]] std::vector<std::byte> read(Device& device, std::size_t bytes) const {
    std::vector<std::byte> result(bytes);
    device.queue.read(buffer_, 0, bytes, result.data(), Wait::yes);
    return result;
  }

 private:
  DeviceBuffer buffer_;
  std::size_t bytes_ = 0;
};

}  // namespace lamina::detail
