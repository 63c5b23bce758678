#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include <lamina/execute/executable.hpp>
#include <lamina/execute/row_copier.hpp>

namespace lamina::detail {

/// Runs a plan on any views of device memory: in chunks where the workspace is short, and through a buffer of
/// its own for each view that the kernels cannot use as it is.
class ChunkedRunner {
 public:
  ChunkedRunner(Device& device, const Graph& graph, Precision precision, std::size_t byte_limit)
      : device_(&device), workspace_(device), inputs_(graph.inputs().size()), byte_limit_(byte_limit) {
    for (const ValueId value : port_values(graph)) {
      const std::size_t width = graph[value].width;
      native_.push_back({nullptr, precision.stored_type(graph[value]), 0, width, 0, width});
    }
    stand_ins_.resize(native_.size());
    adapted_.resize(native_.size());
    chunk_.resize(native_.size());
  }

  [[nodiscard]] Workspace& workspace() { return workspace_; }

  /// For each port, inputs first, the type and stride that need no copy.
  [[nodiscard]] const std::vector<DeviceView>& native() const { return native_; }

  /// `ports` are the inputs, then the outputs, all of the same number of rows, which is not 0. An output
  /// without a buffer is dropped. An output may be the very view of an input, but must not overlap one
  /// otherwise.
  void enqueue(Executable& plan, std::span<const DeviceView> ports, cl::Event* done) {
    const std::size_t rows = ports.front().rows;
    std::size_t row_bytes = plan.row_bytes();
    for (std::size_t i = 0; i < ports.size(); ++i) {
      adapted_[i] = !is_usable(ports, i);
      if (adapted_[i]) row_bytes += native_[i].width * size_of(native_[i].type);
    }
    const std::size_t most = chunk_rows(plan, row_bytes);
    // Room for a power of two, so that a batch that grows row by row does not allocate each time.
    const std::size_t capacity = smaller(std::bit_ceil(rows), most);
    plan.reserve(workspace_, capacity);
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (adapted_[i])
        stand_ins_[i].reserve(*device_, capacity * native_[i].width * size_of(native_[i].type));
    }
    for (std::size_t first = 0; first < rows; first += most) {
      enqueue_chunk(plan, ports, first, smaller(most, rows - first), rows - first <= most ? done : nullptr);
    }
  }

  /// The most rows of `row_bytes` that one pass may take.
  [[nodiscard]] std::size_t chunk_rows(const Executable& plan, std::size_t row_bytes) const {
    const auto rows_in = [&](std::size_t bytes) { return bytes / larger(row_bytes, 1); };
    std::size_t most = smaller(plan.timely_rows(), rows_in(byte_limit_));
    // On a CPU, the values between layers should stay in its cache, as long as every core has work.
    const std::size_t cores = device_->facts.compute_units;
    if (device_->facts.is_cpu()) most = smaller(most, cores * larger(rows_in(std::size_t{1} << 20U), 1024));
    return std::bit_floor(larger(most, 1));
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const GrowingBuffer& buffer : workspace_.slots) total += buffer.bytes();
    for (const GrowingBuffer& buffer : stand_ins_) total += buffer.bytes();
    return total;
  }

 private:
  static constexpr std::size_t alignment = 16;

  static bool is_write_only(cl_mem buffer) {
    return (query<cl_mem_flags>(clGetMemObjectInfo, buffer, cl_mem_info{CL_MEM_FLAGS}) & CL_MEM_WRITE_ONLY) !=
           0;
  }

  [[nodiscard]] bool is_usable(std::span<const DeviceView> ports, std::size_t i) const {
    const DeviceView& view = ports[i];
    if (view.buffer == nullptr || view.type != native_[i].type ||
        (view.stride != view.width && view.rows > 1))
      return false;
    if (view.offset * size_of(view.type) % alignment != 0) return false;
    // One of several outputs may be computed from another.
    if (i >= inputs_ && ports.size() > inputs_ + 1 && is_write_only(view.buffer)) return false;
    for (std::size_t output = inputs_; i < inputs_ && output < ports.size(); ++output) {
      if (ports[output].buffer == view.buffer && ports[output].offset == view.offset) return false;
    }
    return true;
  }

  void enqueue_chunk(Executable& plan, std::span<const DeviceView> ports, std::size_t first, std::size_t rows,
                     cl::Event* done) {
    for (std::size_t i = 0; i < ports.size(); ++i) {
      chunk_[i] = ports[i].slice(first, rows);
      // Chunks of fewer than eight rows can start between two 16-byte steps.
      if (!adapted_[i] && chunk_[i].offset * size_of(chunk_[i].type) % alignment == 0) continue;
      chunk_[i] = native_[i].slice(0, rows);
      chunk_[i].buffer = stand_ins_[i].reserve(*device_, chunk_[i].extent() * size_of(chunk_[i].type))();
      if (i < inputs_) copier_.enqueue(*device_, ports[i].slice(first, rows), chunk_[i]);
    }
    plan.enqueue(device_->queue, workspace_, chunk_, done);
    for (std::size_t i = inputs_; i < ports.size(); ++i) {
      if (ports[i].buffer == nullptr || ports[i].buffer == chunk_[i].buffer) continue;
      copier_.enqueue(*device_, chunk_[i], ports[i].slice(first, rows), done);
    }
  }

  Device* device_;
  Workspace workspace_;
  std::size_t inputs_;
  std::size_t byte_limit_;
  std::vector<DeviceView> native_;
  std::vector<GrowingBuffer> stand_ins_;
  RowCopier copier_;
  // Kept between calls only so that a call allocates nothing.
  std::vector<bool> adapted_;
  std::vector<DeviceView> chunk_;
};

}  // namespace lamina::detail
