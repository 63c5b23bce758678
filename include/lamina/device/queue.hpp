#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/device/kernel.hpp>
#include <lamina/device/wait_list.hpp>

namespace lamina::detail {

/// Whether the host waits for a transfer. If not, the host memory must outlive it: see `DrainOnFailure`.
enum class Wait : cl_bool { no = CL_FALSE, yes = CL_TRUE };

inline void wait_for(const cl::Event& event) { check(clWaitForEvents(1, &event()), "clWaitForEvents"); }

inline cl::CommandQueue make_queue(cl_context context, cl_device_id device,
                                   cl_command_queue_properties properties = 0) {
  // The only form that OpenCL 1.2 has; the application's CLHPP settings may mark it as deprecated.
#ifdef _MSC_VER
#pragma warning(suppress : 4996)
  const auto function = clCreateCommandQueue;
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const auto function = clCreateCommandQueue;
#pragma GCC diagnostic pop
#endif
  return create<cl::CommandQueue>("clCreateCommandQueue", function, context, device, properties);
}

/// A command queue whose commands run in the order given, even if the application made it out-of-order.
/// Safe to share.
class Queue {
 public:
  explicit Queue(cl::CommandQueue queue)
      : queue_(std::move(queue)),
        out_of_order_((query<cl_command_queue_properties>(clGetCommandQueueInfo, queue_(),
                                                          cl_command_queue_info{CL_QUEUE_PROPERTIES}) &
                       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {}

  [[nodiscard]] const cl::CommandQueue& handle() const { return queue_; }

  void launch(const Kernel& kernel, Grid grid, Order order = {}) {
    const std::size_t items = grid.groups * grid.group_size;
    submit("clEnqueueNDRangeKernel", order, [&](auto... events) {
      return clEnqueueNDRangeKernel(queue_(), kernel.handle(), 1, nullptr, &items, &grid.group_size,
                                    events...);
    });
  }

  void write(const cl::Buffer& to, std::size_t offset, std::size_t bytes, const void* from, Wait wait,
             Order order = {}) {
    submit("clEnqueueWriteBuffer", order, [&](auto... events) {
      return clEnqueueWriteBuffer(queue_(), to(), static_cast<cl_bool>(wait), offset, bytes, from, events...);
    });
  }

  void read(const cl::Buffer& from, std::size_t offset, std::size_t bytes, void* to, Wait wait,
            Order order = {}) {
    submit("clEnqueueReadBuffer", order, [&](auto... events) {
      return clEnqueueReadBuffer(queue_(), from(), static_cast<cl_bool>(wait), offset, bytes, to, events...);
    });
  }

  void copy(const cl::Buffer& from, std::size_t from_offset, const cl::Buffer& to, std::size_t to_offset,
            std::size_t bytes) {
    submit("clEnqueueCopyBuffer", {}, [&](auto... events) {
      return clEnqueueCopyBuffer(queue_(), from(), to(), from_offset, to_offset, bytes, events...);
    });
  }

  /// Repeats `pattern` over the first `bytes`.
  void fill(const cl::Buffer& to, std::size_t bytes, std::span<const std::byte> pattern) {
    submit("clEnqueueFillBuffer", {}, [&](auto... events) {
      return clEnqueueFillBuffer(queue_(), to(), pattern.data(), pattern.size(), 0, bytes, events...);
    });
  }

  /// Waits, and returns the start of `buffer` in host memory.
  void* map(const cl::Buffer& buffer, std::size_t bytes, cl_map_flags flags) {
    void* memory = nullptr;
    submit("clEnqueueMapBuffer", {}, [&](auto... events) {
      cl_int status = CL_SUCCESS;
      memory = clEnqueueMapBuffer(queue_(), buffer(), CL_TRUE, flags, 0, bytes, events..., &status);
      return status;
    });
    return memory;
  }

  void unmap(const cl::Buffer& buffer, void* memory) {
    submit("clEnqueueUnmapMemObject", {},
           [&](auto... events) { return clEnqueueUnmapMemObject(queue_(), buffer(), memory, events...); });
  }

  /// A command that does nothing but take its place in the order.
  void mark(Order order) {
    submit("clEnqueueMarkerWithWaitList", order,
           [&](auto... events) { return clEnqueueMarkerWithWaitList(queue_(), events...); });
  }

  void flush() { check(clFlush(queue_()), "clFlush"); }
  void finish() { check(clFinish(queue_()), "clFinish"); }

  /// Waits for the commands so far, but not for those of the application that an out-of-order queue lets
  /// pass.
  void finish_own() {
    if (!out_of_order_) return finish();
    std::unique_lock lock{mutex_};
    const cl::Event last = last_;
    lock.unlock();
    if (last() != nullptr) wait_for(last);
  }

  /// Calls `enqueue(count, list, event)`, the last three arguments of any clEnqueue function.
  template <class Enqueue>
  void submit(std::string_view call, Order order, const Enqueue& enqueue) {
    cl::Event done;
    if (out_of_order_) {
      const std::lock_guard lock{mutex_};
      std::vector<cl::Event> after(order.after.begin(), order.after.end());
      if (last_() != nullptr) after.push_back(last_);
      check(enqueue(static_cast<cl_uint>(after.size()), handles(after), &done()), call);
      last_ = done;
    } else {
      cl_event* wanted = order.done == nullptr ? nullptr : &done();
      check(enqueue(static_cast<cl_uint>(order.after.size()), handles(order.after), wanted), call);
    }
    if (order.done != nullptr) *order.done = std::move(done);
  }

 private:
  static const cl_event* handles(std::span<const cl::Event> events) {
    static_assert(sizeof(cl::Event) == sizeof(void*));
    return events.empty() ? nullptr : &events.front()();
  }

  cl::CommandQueue queue_;
  bool out_of_order_;
  std::mutex mutex_;
  cl::Event last_;
};

/// Waits for a queue when an exception leaves the scope, so that no transfer runs on into freed memory.
class DrainOnFailure {
 public:
  explicit DrainOnFailure(const Queue& queue) : queue_(queue.handle()()) {}
  DrainOnFailure(const DrainOnFailure&) = delete;
  DrainOnFailure& operator=(const DrainOnFailure&) = delete;
  ~DrainOnFailure() {
    if (std::uncaught_exceptions() > exceptions_) clFinish(queue_);
  }

 private:
  cl_command_queue queue_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace lamina::detail
