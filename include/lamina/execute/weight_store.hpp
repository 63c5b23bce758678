#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <lamina/device/memory.hpp>
#include <lamina/emit/launch.hpp>

namespace lamina::detail {

/// A buffer of a WeightStore, which is on the device for as long as someone holds it.
using HeldWeights = std::shared_ptr<const DeviceBuffer>;

/// One model's weights and constants on the device, in each layout that a plan uses. Safe to share.
class WeightStore {
 public:
  /// Packs and uploads on first use.
  HeldWeights get(Device& device, const Argument& packed) {
    const std::lock_guard lock{mutex_};
    std::weak_ptr<const DeviceBuffer>& stored = buffers_[packed.parameters];
    if (HeldWeights held = stored.lock()) return held;
    const Bytes bytes = pack(packed.parameters);
    // Drivers hand out more than they have, and fail later or not at all.
    if (this->bytes() + bytes.size() > device.facts.memory) {
      throw MemoryError(
          cat("the weights need at least ", this->bytes() + bytes.size(), " bytes, and \"", device.facts.name,
              "\" has ", device.facts.memory, "; use half precision, a smaller model or another device"),
          CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    const auto upload = std::make_shared<Upload>(make_constant_buffer(device, bytes), bytes.size(), bytes_);
    HeldWeights held{upload, &upload->buffer};
    stored = held;
    return held;
  }

  [[nodiscard]] std::size_t bytes() const { return *bytes_; }

 private:
  using Total = std::shared_ptr<std::atomic<std::size_t>>;

  /// It counts towards `total` while it lives, which may be longer than the store does.
  struct Upload {
    Upload(DeviceBuffer made, std::size_t size, Total counted_in)
        : buffer(std::move(made)), bytes(size), total(std::move(counted_in)) {
      *total += bytes;
    }
    Upload(const Upload&) = delete;
    Upload& operator=(const Upload&) = delete;
    ~Upload() { *total -= bytes; }

    DeviceBuffer buffer;
    std::size_t bytes;
    Total total;
  };

  std::mutex mutex_;
  std::map<ParameterBuffer, std::weak_ptr<const DeviceBuffer>> buffers_;
  Total bytes_ = std::make_shared<std::atomic<std::size_t>>(0);
};

}  // namespace lamina::detail
