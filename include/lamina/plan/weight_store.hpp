#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include <lamina/device/memory.hpp>
#include <lamina/plan/launch.hpp>

namespace lamina::detail {

/// One model's weights and constants on the device, in each layout that a plan has asked for. Safe to share.
class WeightStore {
 public:
  /// Packs and uploads on first use.
  cl::Buffer get(Device& device, const Argument& packed) {
    const std::lock_guard lock{mutex_};
    if (const auto found = buffers_.find(packed.key); found != buffers_.end()) return found->second;
    const Bytes bytes = packed.pack();
    // Drivers hand out more than they have, and fail later or not at all.
    if (bytes_ + bytes.size() > device.facts.memory) {
      throw MemoryError(
          cat("the weights need at least ", bytes_ + bytes.size(), " bytes, and \"", device.facts.name,
              "\" has ", device.facts.memory, "; use half precision, a smaller model or another device"),
          CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    cl::Buffer buffer = make_constant_buffer(device, bytes);
    buffers_.emplace(packed.key, buffer);
    bytes_ += bytes.size();
    return buffer;
  }

  [[nodiscard]] std::size_t bytes() {
    const std::lock_guard lock{mutex_};
    return bytes_;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, cl::Buffer> buffers_;
  std::size_t bytes_ = 0;
};

}  // namespace lamina::detail
