#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <lamina/transfer/copy_threads.hpp>
#include <lamina/transfer/host_transfer.hpp>

namespace lamina::detail {

/// Runs a large batch in chunks through pinned memory. While one chunk is computed, the next is copied in and
/// uploaded, and the one before is downloaded and copied out.
class Pipeline {
 public:
  Pipeline(Device& device, std::size_t copy_threads)
      : device_(&device),
        uploads_(device.new_queue()),
        downloads_(device.new_queue()),
        copiers_(copy_threads) {}

  /// Enough chunks to overlap, each small enough to stay in the host's cache and within `byte_limit`.
  [[nodiscard]] std::size_t chunk_rows(const HostCall& call, std::size_t byte_limit) const {
    constexpr std::size_t least_bytes = std::size_t{1} << 19U;
    const std::size_t most_bytes = larger(copiers_.threads(), 2) << 21U;
    const std::size_t share = smaller(larger(call.rows() * call.row_bytes() / 4, least_bytes), most_bytes);
    // Every chunk repeats each tensor's transfer, which takes about as long as copying this much.
    constexpr std::size_t tensor_bytes = std::size_t{1} << 16U;
    const std::size_t wanted = larger(share, call.tensors().size() * tensor_bytes);
    return std::bit_floor(larger(1, smaller(wanted, byte_limit / depth) / call.row_bytes()));
  }

  void run(ChunkedRunner& runner, Executable& plan, const HostCall& call, std::size_t chunk) {
    const DrainOnFailure drain_downloads{downloads_};
    const DrainOnFailure drain_kernels{device_->queue};
    const DrainOnFailure drain_uploads{uploads_};
    const std::size_t chunks = divide_up(call.rows(), chunk);
    // First, since mapping waits for the queue.
    for (std::size_t index = 0; index < smaller(chunks, depth); ++index) reserve(slots_[index], call, chunk);
    const auto rows_of = [&](std::size_t index) { return smaller(chunk, call.rows() - index * chunk); };
    for (std::size_t index = 0; index < chunks + depth; ++index) {
      Slot& slot = slots_[index % depth];
      copiers_.clear();
      if (index >= depth) collect(slot, call, (index - depth) * chunk, rows_of(index - depth));
      if (index < chunks) stage(slot, call, index * chunk, rows_of(index));
      copiers_.copy();
      if (index < chunks) submit(slot, runner, plan, call, rows_of(index));
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const Slot& slot : slots_) {
      for (const Lane& lane : slot.lanes) total += lane.on_device.bytes();
    }
    return total;
  }

 private:
  static constexpr std::size_t depth = 3;

  /// One port's memory for one chunk.
  struct Lane {
    std::unique_ptr<MappedBuffer> pinned;
    GrowingBuffer on_device;

    [[nodiscard]] Elements staged(const HostTensor& tensor, std::size_t rows) const {
      return {pinned->memory().data(), rows * tensor.width, tensor.wire};
    }
  };

  struct Slot {
    std::vector<Lane> lanes;
    cl::Event done;
  };

  void reserve(Slot& slot, const HostCall& call, std::size_t rows) {
    slot.lanes.resize(call.tensors().size());
    for (std::size_t i = 0; i < slot.lanes.size(); ++i) {
      if (!call.tensors()[i].is_wanted()) continue;
      Lane& lane = slot.lanes[i];
      const std::size_t bytes = call.tensors()[i].wire_bytes(rows);
      if (!lane.pinned || lane.pinned->memory().size() < bytes) {
        // Mapped through a queue of its own, so that no unmapping is left behind on the application's.
        lane.pinned = std::make_unique<MappedBuffer>(
            uploads_, make_buffer(*device_, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR), bytes);
      }
      lane.on_device.reserve(*device_, bytes);
    }
  }

  void stage(const Slot& slot, const HostCall& call, std::size_t first, std::size_t rows) {
    for (std::size_t i = 0; i < slot.lanes.size(); ++i) {
      const HostTensor& tensor = call.tensors()[i];
      if (tensor.is_input)
        copiers_.add(as_const(tensor.slice(first, rows)), slot.lanes[i].staged(tensor, rows));
    }
  }

  void submit(Slot& slot, ChunkedRunner& runner, Executable& plan, const HostCall& call, std::size_t rows) {
    const std::vector<HostTensor>& all = call.tensors();
    views_.resize(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Lane& lane = slot.lanes[i];
      views_[i] = all[i].view(all[i].is_wanted() ? lane.on_device.buffer()() : nullptr, rows);
      if (!all[i].is_input) continue;
      const Elements staged = lane.staged(all[i], rows);
      uploads_.write(lane.on_device.buffer(), 0, staged.bytes(), staged.data, Wait::no, {.done = &slot.done});
    }
    // Each queue is flushed before the next waits for its event.
    uploads_.flush();
    device_->queue.mark({.after = {&slot.done, 1}});
    runner.enqueue(plan, views_, &slot.done);
    device_->queue.flush();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].is_result()) continue;
      const Elements staged = slot.lanes[i].staged(all[i], rows);
      downloads_.read(slot.lanes[i].on_device.buffer(), 0, staged.bytes(), staged.data, Wait::no,
                      {{&slot.done, 1}, &slot.done});
    }
    downloads_.flush();
  }

  void collect(const Slot& slot, const HostCall& call, std::size_t first, std::size_t rows) {
    wait_for(slot.done);
    for (std::size_t i = 0; i < slot.lanes.size(); ++i) {
      const HostTensor& tensor = call.tensors()[i];
      if (tensor.is_result())
        copiers_.add(as_const(slot.lanes[i].staged(tensor, rows)), tensor.slice(first, rows));
    }
  }

  Device* device_;
  Queue uploads_;
  Queue downloads_;
  CopyThreads copiers_;
  std::array<Slot, depth> slots_;
  std::vector<DeviceView> views_;
};

/// Takes any call. Its queues and threads start with the first.
class PipelinedTransfer final : public HostTransfer {
 public:
  PipelinedTransfer(std::size_t byte_limit, std::size_t copy_threads)
      : byte_limit_(byte_limit), copy_threads_(copy_threads) {}

  bool run(const HostCall& call, const TransferTarget& target) override {
    if (!pipeline_) pipeline_.emplace(target.device, copy_threads_);
    const std::size_t chunk = pipeline_->chunk_rows(call, byte_limit_);
    pipeline_->run(target.runner, target.plans.plan(chunk), call, chunk);
    return true;
  }

  [[nodiscard]] std::size_t bytes() const override { return pipeline_ ? pipeline_->bytes() : 0; }

 private:
  std::size_t byte_limit_;
  std::size_t copy_threads_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace lamina::detail
