#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <lamina/device/device.hpp>
#include <lamina/device/view.hpp>

namespace lamina::detail {

/// A buffer that stops the resident kernels before it is released. The Device must outlive it.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(Device& device, cl::Buffer buffer)
      : residents_(&device.residents), buffer_(std::move(buffer)) {}
  DeviceBuffer(const DeviceBuffer&) = default;
  DeviceBuffer(DeviceBuffer&&) noexcept = default;

  DeviceBuffer& operator=(DeviceBuffer other) noexcept {
    std::swap(residents_, other.residents_);
    std::swap(buffer_(), other.buffer_());
    return *this;
  }

  ~DeviceBuffer() {
    if (buffer_() != nullptr) residents_->stop();
  }

  operator const cl::Buffer&() const { return buffer_; }
  cl_mem operator()() const { return buffer_(); }

 private:
  Residents* residents_ = nullptr;
  cl::Buffer buffer_;
};

/// NVIDIA's CL_MEM_LOCATION_HOST_NV: the buffer itself lies in host memory, and not only its mapping.
enum class Location : cl_bitfield { device = 0, host = 1 };

inline cl::Buffer create_in_host_memory(const Device& device, std::size_t bytes, cl_mem_flags flags) {
  using Create = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  void* function = clGetExtensionFunctionAddressForPlatform(device.facts.platform_id, "clCreateBufferNV");
  if (function == nullptr) throw DeviceError("the driver has no clCreateBufferNV; update it");
  return create<cl::Buffer>("clCreateBufferNV", reinterpret_cast<Create>(function), device.context(), flags,
                            static_cast<cl_bitfield>(Location::host), bytes, nullptr);
}

inline DeviceBuffer make_buffer(Device& device, std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                                void* host = nullptr, Location location = Location::device) {
  if (bytes > device.facts.largest_buffer) {
    throw MemoryError(
        cat("a buffer of ", bytes, " bytes is needed, and \"", device.facts.name, "\" allows ",
            device.facts.largest_buffer, "; use smaller layers or arrays, half precision, or another device"),
        CL_INVALID_BUFFER_SIZE);
  }
  device.residents.stop();
  ++device.buffers_created;
  if (location == Location::host) return {device, create_in_host_memory(device, bytes, flags)};
  // OpenCL has no empty buffers.
  return {device, create<cl::Buffer>("clCreateBuffer", clCreateBuffer, device.context(), flags,
                                     larger(bytes, 1), host)};
}

inline DeviceBuffer make_zeroed_buffer(Device& device, std::size_t bytes) {
  std::vector<std::byte> zeros(bytes);
  return make_buffer(device, bytes, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, zeros.data());
}

/// A buffer in host memory, where a running kernel and the host see each other's writes. OpenCL promises no
/// such thing, so whoever uses one checks it.
inline DeviceBuffer make_host_buffer(Device& device, std::size_t bytes) {
  if (device.facts.is_cpu()) return make_buffer(device, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
  return make_buffer(device, bytes, CL_MEM_READ_WRITE, nullptr, Location::host);
}

/// A buffer that kernels only read, holding a copy of `bytes`.
inline DeviceBuffer make_constant_buffer(Device& device, std::span<const std::byte> bytes) {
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
      buffer_ = {};  // First, so that the old and the new need not fit together.
      buffer_ = make_buffer(device, bytes);
      bytes_ = bytes;
    }
    return buffer_;
  }

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::size_t bytes() const { return buffer_() == nullptr ? 0 : bytes_; }

 private:
  DeviceBuffer buffer_;
  std::size_t bytes_ = 0;
};

/// A buffer that stays mapped.
class MappedBuffer {
 public:
  /// `queue` must outlive it.
  MappedBuffer(Queue& queue, DeviceBuffer buffer, std::size_t bytes)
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
  DeviceBuffer buffer_;
  std::span<std::byte> memory_;
};

}  // namespace lamina::detail
