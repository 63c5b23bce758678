#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <lamina/execute/weight_store.hpp>
#include <lamina/execute/workspace.hpp>
#include <lamina/strategies/one_launch/hosted_launch.hpp>
#include <lamina/strategies/one_launch/tensor_launch.hpp>
#include <lamina/transfer/polling_client.hpp>
#include <lamina/transfer/ports.hpp>

namespace lamina::detail::row {

/// A buffer that lies in host memory, where a running kernel and the host see each other's writes.
inline cl::Buffer make_host_buffer(Device& device, std::size_t bytes) {
  if (device.facts.is_cpu()) return make_buffer(device, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
  using Create = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield in_host_memory = 1;  // CL_MEM_LOCATION_HOST_NV
  void* function = clGetExtensionFunctionAddressForPlatform(device.facts.platform_id, "clCreateBufferNV");
  if (function == nullptr) throw DeviceError("the driver has no clCreateBufferNV; update it");
  ++device.buffers_created;
  return create<cl::Buffer>("clCreateBufferNV", reinterpret_cast<Create>(function), device.context(),
                            cl_mem_flags{CL_MEM_READ_WRITE}, in_host_memory, bytes, nullptr);
}

/// Runs one row with one launch, or with none while its kernel is resident, and polls host memory for the
/// answer. It has a queue of its own. The Device must outlive it.
class PolledRoute final : PolledKernel {
 public:
  /// With an `idle` time above zero, the kernel stays until no row has come for that long.
  PolledRoute(Device& device, const Layout& layout, const HostedLaunch& launch, WeightStore& weights,
              std::chrono::nanoseconds idle)
      : kernel_(device.programs.get(launch.source), "row_hosted"),
        grid_(launch.grid),
        patience_(idle.count() > 0 ? static_cast<std::uint64_t>(idle.count()) : usual_patience),
        queue_(device.new_queue()),
        mailbox_(queue_, make_host_buffer(device, board_bytes(layout)), board_bytes(layout)),
        request_(request_header + launch.argument_words),
        row_(layout.words()),
        client_(mailbox_.memory(), *this, layout.input_words(), output_ranges(layout),
                {.resident = idle.count() > 0, .inputs_in_launch = launch.argument_words != 0}),
        entry_(device.residents, client_.mailbox().stop_signal()) {
    for (const Argument& constant : launch.constants)
      buffers_.push_back(*weights_.emplace_back(weights.get(device, constant)));
    buffers_.push_back(make_zeroed_buffer(device, board_bytes(layout)));
    buffers_.push_back(mailbox_.buffer());
    for (cl_uint i = 0; i < buffers_.size(); ++i) kernel_.set(i + 1, buffers_[i]);
    const Graph& graph = layout.problem().graph();
    for (const ValueId value : port_values(graph))
      ports_.push_back(
          {reinterpret_cast<std::byte*>(&row_[layout.place(value)]), graph[value].width, layout.type(value)});
  }

  PolledRoute(const PolledRoute&) = delete;
  PolledRoute& operator=(const PolledRoute&) = delete;

  ~PolledRoute() {
    try {
      client_.leave();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that has failed runs no kernel
    }
  }

  /// Returns whether the outputs were written.
  bool run(std::span<const HostTensor> tensors) {
    copy_inputs(tensors, ports_);
    if (!client_.exchange(row_)) return false;
    copy_outputs(ports_, tensors);
    return true;
  }

  /// A driver sets up a queue at its first launch, which takes a thousand times as long as a row.
  void warm_up() {
    client_.exchange(row_);
    client_.leave();
  }

  /// Ends a resident kernel. The next row starts it again.
  void leave() {
    if (client_.is_running()) client_.leave();
  }

  [[nodiscard]] std::size_t misses() const { return client_.misses(); }
  [[nodiscard]] std::size_t bytes() const { return 2 * mailbox_.memory().size(); }

 private:
  static std::vector<WordRange> output_ranges(const Layout& layout) {
    std::vector<WordRange> ranges;
    for (const ValueId value : layout.problem().graph().output_values())
      ranges.push_back({layout.place(value), layout.words(value)});
    return ranges;
  }

  void launch(const Mailbox& mailbox, std::span<const std::uint32_t> inputs) override {
    const struct {
      cl_ulong session, patience;
      cl_uint tag;
    } header{mailbox.session(), patience_, mailbox.tag()};
    std::memcpy(request_.data(), &header, sizeof header);
    if (request_.size() > request_header)
      std::memcpy(&request_[request_header], inputs.data(), inputs.size_bytes());
    kernel_.set_bytes(0, request_.data(), 4 * request_.size());
    queue_.launch(kernel_, grid_);
    queue_.flush();
  }

  void finish() override { queue_.finish(); }

  Kernel kernel_;
  Grid grid_;
  std::uint64_t patience_;
  Queue queue_;
  MappedBuffer mailbox_;
  std::vector<HeldWeights> weights_;
  std::vector<cl::Buffer> buffers_;
  std::vector<std::uint32_t> request_;
  /// The words of the row, of which the ports' are used.
  std::vector<std::uint32_t> row_;
  std::vector<Elements> ports_;
  PollingClient client_;
  Residents::Entry entry_;
};

}  // namespace lamina::detail::row
