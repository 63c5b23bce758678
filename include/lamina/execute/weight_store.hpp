#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <lamina/device/memory.hpp>
#include <lamina/emit/launch.hpp>
#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// A buffer of a WeightStore, which is on the device for as long as someone holds it.
using HeldWeights = std::shared_ptr<const DeviceBuffer>;

/// One model's weights and constants on the device, in each layout that a plan uses. Safe to share.
class WeightStore {
 public:
  /// `graph` is the one that the plans are made for.
  explicit WeightStore(const Graph& graph) : parameters_(graph.parameters()) {}

  /// Packs and uploads on first use.
  HeldWeights get(Device& device, const ParameterBuffer& contents) {
    const std::lock_guard lock{mutex_};
    std::weak_ptr<const DeviceBuffer>& stored = buffers_[contents];
    if (HeldWeights held = stored.lock()) return held;
    const Bytes bytes = pack(contents, parameters_);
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

  std::vector<Numbers> parameters_;
  std::mutex mutex_;
  std::map<ParameterBuffer, std::weak_ptr<const DeviceBuffer>> buffers_;
  Total bytes_ = std::make_shared<std::atomic<std::size_t>>(0);
};

/// Uploads new weights for any number of launches, and then gives them to all at once.
class WeightUpdate {
 public:
  WeightUpdate(Device& device, WeightStore& store) : device_(&device), store_(&store) {}

  /// `held` must stay where it is until `commit`.
  void replace(HeldWeights& held, const ParameterBuffer& contents) {
    replacements_.emplace_back(&held, store_->get(*device_, contents));
  }

  void commit() noexcept {
    for (auto& [held, next] : replacements_) held->swap(next);
  }

 private:
  Device* device_;
  WeightStore* store_;
  std::vector<std::pair<HeldWeights*, HeldWeights>> replacements_;
};

}  // namespace lamina::detail
