#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <lamina/array.hpp>
#include <lamina/device_weights.hpp>
#include <lamina/model/model.hpp>
#include <lamina/network_options.hpp>
#include <lamina/reports.hpp>

namespace lamina {

/// A Model on a device, in a precision that is chosen at run time. Half holds up to 65504: a larger weight is
/// refused, and a larger input, output or value between layers may become infinite.
///
/// Calls from several threads take turns; `clone` makes one that runs side by side. It keeps what it needs of
/// its Context and its Model, and is usable after any Error that it throws.
class AnyNetwork {
 public:
  /// Uploads the weights and builds the kernels. Reals are stored as float16, float32 or float64.
  LAMINA_API explicit AnyNetwork(const Context& context, const Model& model, ElementType precision,
                                 const NetworkOptions& options = {});

  /// The same in the model's own precision.
  explicit AnyNetwork(const Context& context, const Model& model, const NetworkOptions& options = {})
      : AnyNetwork(context, model, model.precision(), options) {}

  LAMINA_API AnyNetwork(AnyNetwork&& other) noexcept;
  LAMINA_API AnyNetwork& operator=(AnyNetwork&& other) noexcept;
  LAMINA_API ~AnyNetwork();

  /// Runs any whole number of rows. The result has the element type of `x`, or double where `x` holds
  /// integers.
  template <detail::ElementRange Range = std::initializer_list<double>>
  auto run(const Range& x) {
    return run_to_vector<double>(x);
  }

  /// Runs into the caller's memory, which must have the result's size. Once warm, it allocates nothing.
  template <detail::ElementRange Range, detail::WritableRange Result>
  void run(const Range& x, Result&& y) {
    run({{only_input().name, x}}, {{only_output().name, y}});
  }

  /// Runs on named tensors. All inputs are needed; outputs may be left out.
  void run(std::initializer_list<Input> inputs, std::initializer_list<Output> outputs) {
    run(std::span(inputs), std::span(outputs));
  }

  LAMINA_API void run(std::span<const Input> inputs, std::span<const Output> outputs);

  /// Runs from array to array once the events of `wait_for` are complete, and returns an event that completes
  /// afterwards; the host does not wait. The arrays have the ports' widths, the same number of rows, and any
  /// element type. An output may be the very array of an input, but must not overlap one otherwise.
  template <class In, detail::WritableArray Result>
  cl::Event enqueue(const Array<In>& x, Result&& y, WaitList wait_for = {}) {
    return enqueue({{only_input().name, x}}, {{only_output().name, y}}, wait_for);
  }

  /// The same on named arrays. All inputs are needed; outputs may be left out.
  cl::Event enqueue(std::initializer_list<ArrayInput> inputs, std::initializer_list<ArrayOutput> outputs,
                    WaitList wait_for = {}) {
    return enqueue(std::span(inputs), std::span(outputs), wait_for);
  }

  LAMINA_API cl::Event enqueue(std::span<const ArrayInput> inputs, std::span<const ArrayOutput> outputs,
                               WaitList wait_for = {});

  /// As `enqueue`, without the cost of an event. Later work on the same Context still comes after it.
  template <class In, detail::WritableArray Result>
  void submit(const Array<In>& x, Result&& y) {
    submit({{only_input().name, x}}, {{only_output().name, y}});
  }

  void submit(std::initializer_list<ArrayInput> inputs, std::initializer_list<ArrayOutput> outputs) {
    submit(std::span(inputs), std::span(outputs));
  }

  LAMINA_API void submit(std::span<const ArrayInput> inputs, std::span<const ArrayOutput> outputs);

  /// Takes the weights of a model of the same shapes, and builds nothing.
  LAMINA_API void update(const Model& model);

  /// Takes the weights as they are after the work queued so far, without their leaving the device. The
  /// first call plans again; later ones only enqueue, and the host does not wait.
  LAMINA_API void update(const DeviceWeights& weights);

  /// Another Network that shares these weights on the device, until `update` gives either its own.
  [[nodiscard]] LAMINA_API AnyNetwork clone() const;

  /// The type in which it stores reals.
  [[nodiscard]] LAMINA_API ElementType precision() const;

  /// The ports. They stay where they are for as long as the Network lives.
  [[nodiscard]] LAMINA_API const std::vector<Port>& inputs() const;
  [[nodiscard]] LAMINA_API const std::vector<Port>& outputs() const;

  /// The width of the only input.
  [[nodiscard]] std::size_t input_width() const { return only_input().width; }
  /// The width of the only output.
  [[nodiscard]] std::size_t output_width() const { return only_output().width; }

  /// The kernels that run `rows` rows. They are built now if they have not been yet.
  LAMINA_API PlanReport plan(std::size_t rows = 1);

  /// As `plan`, with each step's time on the device, measured on made-up inputs.
  LAMINA_API PlanReport profile(std::size_t rows = 1);

  /// The OpenCL C of each launch of `plan(rows)`, in order, with lamina's own files written in place.
  LAMINA_API std::vector<std::string> source(std::size_t rows = 1);

  /// Every "strategy:shape" that could run a part of the network for `rows` rows here. It builds nothing.
  LAMINA_API std::vector<std::string> offered_kernels(std::size_t rows = 1);

  /// Times other kernels and tile shapes for `rows` rows for about `seconds`, and keeps the fastest right
  /// ones, for this Network and, through the cache, for later ones.
  LAMINA_API TuningReport tune(std::size_t rows, double seconds);

  /// What it holds on the device now.
  [[nodiscard]] LAMINA_API MemoryReport memory() const;

 protected:
  template <class ForIntegers, class Range>
  auto run_to_vector(const Range& x) {
    using Element =
        std::conditional_t<detail::Real<detail::ElementOf<Range>>, detail::ElementOf<Range>, ForIntegers>;
    std::vector<Element> y(detail::whole_rows(only_input(), std::size(x)) * output_width());
    run(x, y);
    return y;
  }

 private:
  struct State;

  LAMINA_API explicit AnyNetwork(std::unique_ptr<State> state);

  [[nodiscard]] LAMINA_API State& state() const;
  [[nodiscard]] LAMINA_API const Port& only_input() const;
  [[nodiscard]] LAMINA_API const Port& only_output() const;

  std::unique_ptr<State> state_;
};

/// An AnyNetwork that stores its reals as T: float, double or half.
template <detail::Real T>
class Network : public AnyNetwork {
 public:
  explicit Network(const Context& context, const Model& model, const NetworkOptions& options = {})
      : AnyNetwork(context, model, detail::element_type_of<T>(), options) {}

  /// Runs any whole number of rows. The result has the element type of `x`, or T where `x` holds integers.
  template <detail::ElementRange Range = std::initializer_list<T>>
  auto run(const Range& x) {
    return run_to_vector<T>(x);
  }

  // The other forms are AnyNetwork's. A using-declaration would make a braced `x` ambiguous.
  template <detail::ElementRange Range, detail::WritableRange Result>
  void run(const Range& x, Result&& y) {
    AnyNetwork::run(x, y);
  }
  void run(std::initializer_list<Input> inputs, std::initializer_list<Output> outputs) {
    AnyNetwork::run(inputs, outputs);
  }
  void run(std::span<const Input> inputs, std::span<const Output> outputs) {
    AnyNetwork::run(inputs, outputs);
  }

  [[nodiscard]] Network clone() const { return Network{AnyNetwork::clone()}; }

 private:
  explicit Network(AnyNetwork network) : AnyNetwork(std::move(network)) {}
};

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/network.hpp>
#endif
