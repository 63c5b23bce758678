#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lamina/execute/executable.hpp>
#include <lamina/plan/agreement.hpp>

namespace lamina::detail {

/// Runs plans on made-up inputs, to check or to time them. It has its own queue and memory, so that it
/// neither waits for the application's commands nor disturbs them.
class TestRun {
 public:
  TestRun(Device& device, const Problem& problem, std::size_t rows,
          cl_command_queue_properties properties = 0)
      : queue_(device.new_queue(properties)),
        workspace_(device),
        inputs_(problem.graph().inputs().size()),
        rows_(rows) {
    for (const ValueId value : port_values(problem.graph())) {
      const Node& node = problem.graph()[value];
      const ElementType type = problem.precision.stored_type(node);
      Bytes bytes = made_up(rows * problem.stride(value), type);
      buffers_.push_back(
          make_buffer(device, bytes.size(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.data()));
      ports_.push_back({buffers_.back()(), type, rows, node.width, 0, problem.stride(value)});
    }
  }

  PortValues run(Executable& plan) {
    // A kernel that wrote nothing must not pass on the results of the one before.
    refill_ports(inputs_, ports_.size());
    repeat(plan, 1);
    return read_ports(inputs_, ports_.size());
  }

  void renew_inputs() { refill_ports(0, inputs_); }

  /// Each input's values.
  PortValues inputs() { return read_ports(0, inputs_); }

  /// Microseconds for each of `count` passes, queued back to back.
  double repeat(Executable& plan, std::size_t count, std::span<cl::Event> each_launch = {}) {
    if (rows_ > plan.most_rows()) {
      throw MemoryError(cat("a plan takes ", plan.most_rows(), " rows at once, and ", rows_,
                            " were to be tried; pass fewer rows"));
    }
    plan.reserve(workspace_, rows_);
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t pass = 0; pass < count; ++pass)
      plan.enqueue(queue_, workspace_, ports_, nullptr, each_launch);
    queue_.finish();
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    return elapsed.count() / static_cast<double>(count);
  }

  /// Microseconds for a pass: the best of three spells of about five milliseconds.
  double time(Executable& plan) {
    double best = repeat(plan, 1);
    const auto passes = static_cast<std::size_t>(1 + 5000 / (best + 1));
    for (int spell = 0; spell < 3; ++spell) {
      if (const double each = repeat(plan, passes); each < best) best = each;
    }
    return best;
  }

  /// Runs one of the launches of `plan`, after those before it.
  void run_launch(Executable& plan, std::size_t launch) {
    plan.reserve(workspace_, rows_);
    plan.enqueue_only(launch, queue_, workspace_, ports_);
    queue_.finish();
  }

 private:
  void refill_ports(std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const Bytes noise = made_up(ports_[i].extent(), ports_[i].type);
      queue_.write(buffers_[i], 0, noise.size(), noise.data(), Wait::yes);
    }
  }

  PortValues read_ports(std::size_t first, std::size_t end) {
    PortValues results;
    for (std::size_t i = first; i < end; ++i) {
      const DeviceView& port = ports_[i];
      Bytes bytes(port.extent() * size_of(port.type));
      queue_.read(buffers_[i], 0, bytes.size(), bytes.data(), Wait::yes);
      const ConstElements all{bytes.data(), port.extent(), port.type};
      std::vector<double>& values = results.emplace_back(rows_ * port.width);
      for (std::size_t row = 0; row < rows_; ++row)
        read_elements(all.slice(row * port.stride, port.width), &values[row * port.width]);
    }
    return results;
  }

  /// Reals in [-1, 1), or zeros and ones, which are valid as masks and as indices.
  Bytes made_up(std::size_t count, ElementType type) {
    std::vector<float> values(count);
    for (float& value : values) {
      seed_ = seed_ * 6364136223846793005U + 1442695040888963407U;
      value =
          is_real(type) ? static_cast<float>(seed_ >> 40U) * 0x1p-23F - 1 : static_cast<float>(seed_ >> 63U);
    }
    Bytes bytes(count * size_of(type));
    convert_elements(elements_of(values), {bytes.data(), count, type});
    return bytes;
  }

  Queue queue_;
  Workspace workspace_;
  std::size_t inputs_;
  std::size_t rows_;
  std::vector<DeviceBuffer> buffers_;
  std::vector<DeviceView> ports_;
  std::uint64_t seed_ = 1;
};

}  // namespace lamina::detail
