#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include <lamina/device/context.hpp>

namespace lamina::detail {

inline cl::Buffer make_buffer(Device& device, std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                              void* host = nullptr) {
  if (bytes > device.facts.largest_buffer) {
    throw MemoryError(
        cat("a buffer of ", bytes, " bytes is needed, and \"", device.facts.name, "\" allows ",
            device.facts.largest_buffer, "; use smaller layers or arrays, half precision, or another device"),
        CL_INVALID_BUFFER_SIZE);
  }
  ++device.buffers_created;
  // OpenCL has no empty buffers.
  return create<cl::Buffer>("clCreateBuffer", clCreateBuffer, device.context(), flags, larger(bytes, 1),
                            host);
}

/// A buffer that kernels only read, holding a copy of `bytes`.
inline cl::Buffer make_constant_buffer(Device& device, std::span<const std::byte> bytes) {
  if (bytes.empty()) return make_buffer(device, 0, CL_MEM_READ_ONLY);
  return make_buffer(device, bytes.size(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                     const_cast<std::byte*>(bytes.data()));
}

/// A buffer that is kept between calls and only ever grows.
class GrowingBuffer {
 public:
  /// Makes room for `bytes`, dropping the contents if it has to grow.
  const cl::Buffer& reserve(Device& device, std::size_t bytes) {
    if (buffer_() == nullptr || bytes > bytes_) {
      device.residents.dismiss();
      buffer_ = {};  // First, so that the old and the new need not fit together.
      buffer_ = make_buffer(device, bytes);
      bytes_ = bytes;
    }
    return buffer_;
  }

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::size_t bytes() const { return buffer_() == nullptr ? 0 : bytes_; }

 private:
  cl::Buffer buffer_;
  std::size_t bytes_ = 0;
};

/// A buffer that stays mapped. With the default flags it is pinned host memory, which transfers read and
/// write at full speed. The Device must outlive it.
class MappedBuffer {
 public:
  MappedBuffer(Device& device, std::size_t bytes)
      : MappedBuffer(device.queue, make_buffer(device, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR),
                     bytes) {}

  /// `queue` must outlive it.
  MappedBuffer(Queue& queue, cl::Buffer buffer, std::size_t bytes)
      : queue_(queue.handle()()),
        buffer_(std::move(buffer)),
        memory_(static_cast<std::byte*>(queue.map(buffer_, bytes, CL_MAP_READ | CL_MAP_WRITE)), bytes) {}

  MappedBuffer(const MappedBuffer&) = delete;
  MappedBuffer& operator=(const MappedBuffer&) = delete;
  ~MappedBuffer() {
    clEnqueueUnmapMemObject(queue_, buffer_(), memory_.data(), 0, nullptr, nullptr);
    clFlush(queue_);
  }

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::span<std::byte> memory() const { return memory_; }

 private:
  cl_command_queue queue_;
  cl::Buffer buffer_;
  std::span<std::byte> memory_;
};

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
