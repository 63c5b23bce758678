#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/device/memory.hpp>
#include <lamina/emit/launch.hpp>
#include <lamina/execute/device_packer.hpp>
#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// A buffer of a WeightStore, which is on the device for as long as someone holds it.
using HeldWeights = std::shared_ptr<const DeviceBuffer>;

/// One model's weights and constants on the device, in each layout that a plan uses. Safe to share.
class WeightStore {
 public:
  /// A buffer with parameters that the packer has. `table` lasts while it is held, `contents` as the store
  /// does.
  struct Followed {
    HeldWeights buffer;
    const ParameterBuffer* contents;
    const PackTable* table;
  };

  /// `graph` is the one that the plans are made for.
  explicit WeightStore(const Graph& graph) : parameters_(graph.parameters()) {}

  /// Before the first `get`: the parameters that `packer` has come from there, and not from the graph. Unless
  /// `at_once`, a new buffer has the graph's until the next `repack`.
  void follow(DevicePacker packer, bool at_once = true) {
    packer_ = std::move(packer);
    packs_at_once_ = at_once;
  }

  /// Enqueues packing those again, in place. `changed`, if given, first replaces the packer's source.
  void repack(const DeviceBuffer* changed = nullptr, std::size_t bytes = 0) {
    const std::lock_guard lock{mutex_};
    if (changed != nullptr) packer_->device().queue.copy(*changed, 0, packer_->source(), 0, bytes);
    const std::vector<Followed> buffers = followed_while_locked();
    std::vector<DevicePacker::Target> targets;
    targets.reserve(buffers.size());
    for (const Followed& each : buffers) targets.push_back({each.table, (*each.buffer)()});
    packer_->enqueue(targets);
  }

  /// Packs and uploads on first use. The buffer is ready for any queue.
  HeldWeights get(Device& device, const ParameterBuffer& contents) {
    const std::lock_guard lock{mutex_};
    std::weak_ptr<const Upload>& stored = buffers_[contents];
    std::shared_ptr<const Upload> held = stored.lock();
    if (!held) stored = held = upload(device, contents);
    if (packs_at_once_) device.queue.finish_own();
    return {held, &held->buffer};
  }

  /// The buffers that `repack` writes.
  [[nodiscard]] std::vector<Followed> followed() {
    const std::lock_guard lock{mutex_};
    return followed_while_locked();
  }

  /// After `follow`.
  [[nodiscard]] const DevicePacker& packer() const { return packer_.value(); }
  [[nodiscard]] std::size_t bytes() const { return *bytes_; }

 private:
  using Total = std::shared_ptr<std::atomic<std::size_t>>;

  /// It counts towards `total` while it lives, which may be longer than the store does.
  struct Upload {
    Upload(DeviceBuffer made, std::size_t size, PackTable how, Total counted_in)
        : buffer(std::move(made)),
          table(std::move(how)),
          bytes(size + table.bytes),
          total(std::move(counted_in)) {
      *total += bytes;
    }
    Upload(const Upload&) = delete;
    Upload& operator=(const Upload&) = delete;
    ~Upload() { *total -= bytes; }

    DeviceBuffer buffer;
    PackTable table;
    std::size_t bytes;
    Total total;
  };

  [[nodiscard]] std::vector<Followed> followed_while_locked() const {
    std::vector<Followed> all;
    for (const auto& [contents, stored] : buffers_) {
      if (const std::shared_ptr<const Upload> upload = stored.lock(); upload && upload->table.tasks != 0)
        all.push_back({{upload, &upload->buffer}, &contents, &upload->table});
    }
    return all;
  }

  std::shared_ptr<const Upload> upload(Device& device, const ParameterBuffer& contents) {
    Bytes bytes = pack(contents, parameters_);
    // Drivers hand out more than they have, and fail later or not at all.
    if (*bytes_ + bytes.size() > device.facts.memory) {
      throw MemoryError(
          cat("the weights need at least ", *bytes_ + bytes.size(), " bytes, and \"", device.facts.name,
              "\" has ", device.facts.memory, "; use half precision, a smaller model or another device"),
          CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    DeviceBuffer buffer =
        packer_ && !bytes.empty()
            ? make_buffer(device, bytes.size(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.data())
            : make_constant_buffer(device, bytes);
    auto made = std::make_shared<const Upload>(std::move(buffer), bytes.size(),
                                               packer_ ? packer_->table_for(contents) : PackTable{}, bytes_);
    if (packs_at_once_ && made->table.tasks != 0) packer_->enqueue({{&made->table, made->buffer()}});
    return made;
  }

  std::vector<Numbers> parameters_;
  std::optional<DevicePacker> packer_;
  bool packs_at_once_ = false;
  std::mutex mutex_;
  std::map<ParameterBuffer, std::weak_ptr<const Upload>> buffers_;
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
