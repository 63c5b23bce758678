// Other ways to run a chain of layers on the OpenCL device, in float.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#ifdef LAMINA_HAS_CLBLAST
#include <clblast.h>
#endif

#include <lamina/device/memory.hpp>

#include "support/case.hpp"
#include "support/workloads.hpp"

namespace lamina::bench {

/// Builds a kernel of the benchmarks' own, and sets its arguments.
template <class... Arguments>
detail::Kernel make_kernel(const detail::ProgramSource& source, const std::string& name,
                           const Arguments&... arguments) {
  detail::Kernel kernel{detail::device_of(context())->programs.get(source), name};
  [[maybe_unused]] cl_uint index = 0;
  (kernel.set(index++, arguments), ...);
  return kernel;
}

inline detail::Queue& queue() { return detail::device_of(context())->queue; }

/// The weights and every layer's values on the device.
class DeviceChain {
 public:
  DeviceChain(const Workload& work, std::size_t rows) : work_(&work), rows_(rows) {
    values_.emplace_back(context(), Shape{rows, work.model.input_width()});
    for (const Layer& layer : work.layers) {
      weights_.emplace_back(context(), std::span(floats_of(layer.weights), layer.weights.size()));
      biases_.emplace_back(context(), std::span(floats_of(layer.bias), layer.bias.size()));
      values_.emplace_back(context(), Shape{rows, layer.outputs});
      values_.back() = 0;  // BLAS may multiply what is there by zero.
    }
  }

  [[nodiscard]] Array<float>& input() { return values_.front(); }
  [[nodiscard]] Array<float>& output() { return values_.back(); }

 protected:
  [[nodiscard]] std::string with_activation(std::string_view source) const {
    std::string_view formula = "tanh(x)";
    if (work_->activation == Activation::relu) formula = "fmax(x, 0.0f)";
    if (work_->activation == Activation::elu) formula = "x > 0 ? x : expm1(x)";
    return detail::cat("float activate(float x) { return ", formula, "; }\n", source);
  }

  const Workload* work_;
  std::size_t rows_;
  std::vector<Array<float>> weights_;
  std::vector<Array<float>> biases_;
  std::vector<Array<float>> values_;
};

/// The obvious kernel, for one row: a work-item for each neuron.
class ItemPerNeuron : public DeviceChain {
 public:
  ItemPerNeuron(const Workload& work, std::size_t group_size)
      : DeviceChain(work, 1), group_size_(group_size) {
    if (group_size > context().device().largest_group) throw Skipped("the device has no such work-group");
    for (std::size_t i = 0; i < work.layers.size(); ++i) {
      kernels_.push_back(make_kernel({with_activation(source)}, "layer", values_[i].buffer(),
                                     weights_[i].buffer(), biases_[i].buffer(), values_[i + 1].buffer(),
                                     static_cast<cl_int>(work.layers[i].inputs)));
    }
  }

  void enqueue() {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      queue().launch(kernels_[i], {work_->layers[i].outputs / group_size_, group_size_});
    }
  }

 private:
  static constexpr std::string_view source = R"(
    kernel void layer(global const float* x, global const float* w, global const float* b, global float* y,
                      int inputs) {
      const int neuron = get_global_id(0);
      float sum = b[neuron];
      for (int i = 0; i < inputs; ++i) sum += w[neuron * inputs + i] * x[i];
      y[neuron] = activate(sum);
    })";

  std::size_t group_size_;
  std::vector<detail::Kernel> kernels_;
};

#ifdef LAMINA_HAS_CLBLAST
/// For each layer CLBlast's Gemv or Gemm, then a kernel for the bias and the activation.
class ClblastChain : public DeviceChain {
 public:
  ClblastChain(const Workload& work, std::size_t rows) : DeviceChain(work, rows) {
    std::size_t scratch_bytes = 0;
    for (std::size_t i = 0; i < work.layers.size(); ++i) {
      const std::size_t in = work.layers[i].inputs;
      const std::size_t out = work.layers[i].outputs;
      kernels_.push_back(make_kernel({with_activation(source)}, "finish", values_[i + 1].buffer(),
                                     biases_[i].buffer(), static_cast<cl_uint>(out),
                                     static_cast<cl_uint>(rows * out)));
      std::size_t bytes = 0;
      check(clblast::GemmTempBufferSize<float>(layout, as_is, transposed, rows, out, in, 0, in, 0, in, 0, out,
                                               &handle_, bytes));
      scratch_bytes = detail::larger(scratch_bytes, bytes);
    }
    // Without it, each Gemm would allocate.
    scratch_ = detail::make_buffer(*detail::device_of(context()), scratch_bytes);
  }

  void enqueue() {
    const std::size_t group = detail::smaller(256, context().device().largest_group);
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      multiply(work_->layers[i], values_[i].buffer()(), weights_[i].buffer()(), values_[i + 1].buffer()());
      queue().launch(kernels_[i], {detail::divide_up(values_[i + 1].size(), group), group});
    }
  }

 private:
  static constexpr auto layout = clblast::Layout::kRowMajor;
  static constexpr auto as_is = clblast::Transpose::kNo;
  static constexpr auto transposed = clblast::Transpose::kYes;
  static constexpr std::string_view source = R"(
    kernel void finish(global float* y, global const float* bias, uint width, uint count) {
      const uint i = get_global_id(0);
      if (i < count) y[i] = activate(y[i] + bias[i % width]);
    })";

  static void check(clblast::StatusCode status) {
    if (status == clblast::StatusCode::kSuccess) return;
    throw std::runtime_error(detail::cat("CLBlast failed with status ", static_cast<int>(status)));
  }

  void multiply(const Layer& layer, cl_mem x, cl_mem w, cl_mem y) {
    const std::size_t in = layer.inputs;
    const std::size_t out = layer.outputs;
    if (rows_ == 1) {
      return check(clblast::Gemv<float>(layout, as_is, out, in, 1, w, 0, in, x, 0, 1, 0, y, 0, 1, &handle_));
    }
    check(clblast::Gemm<float>(layout, as_is, transposed, rows_, out, in, 1, x, 0, in, w, 0, in, 0, y, 0, out,
                               &handle_, nullptr, scratch_()));
  }

  cl_command_queue handle_ = context().queue()();
  std::vector<detail::Kernel> kernels_;
  cl::Buffer scratch_;
};
#endif

/// Checks and times one of the above, with the data on the device.
template <class Peer>
void time_peer_queued(Case& running, const Workload& work, Peer&& peer) {
  const std::vector<float> x = noise(peer.input().size(), 7);
  peer.input().write(x);
  peer.enqueue();
  running.check(work.error(x, peer.output().to_vector()), test::tolerance<float>);
  running.time_queued([&] { peer.enqueue(); });
}

/// The same from host memory to host memory.
template <class Peer>
void time_peer_host_to_host(Case& running, const Workload& work, Peer&& peer) {
  const std::vector<float> x = noise(peer.input().size(), 7);
  std::vector<float> y(peer.output().size());
  const auto call = [&] {
    queue().write(peer.input().buffer(), 0, x.size() * sizeof(float), x.data(), detail::Wait::no);
    peer.enqueue();
    peer.output().read(y);
  };
  call();
  running.check(work.error(x, y), test::tolerance<float>);
  running.time_calls(call);
}

}  // namespace lamina::bench
