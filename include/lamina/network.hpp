#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <lamina/array/named.hpp>
#include <lamina/engine/engine.hpp>

namespace lamina {

/// A Model on a device, with its reals stored as T: float, double or half. Half holds up to 65504: a larger
/// weight is refused, and a larger input, output or value between layers may become infinite.
///
/// One thread uses a Network at a time; `clone` makes one for another thread. It keeps what it needs of its
/// Context and its Model, and is usable after any Error that it throws.
template <detail::Real T>
class Network {
 public:
  /// Uploads the weights and builds the kernels.
  explicit Network(const Context& context, const Model& model, const NetworkOptions& options = {})
      : engine_(std::make_unique<detail::Engine>(context.state(), model, detail::element_type_of<T>(),
                                                 options)) {}

  /// Runs any whole number of rows. The result has the element type of `x`, or T where `x` holds integers.
  template <detail::ElementRange Range = std::initializer_list<T>>
  auto run(const Range& x) {
    using Element = std::conditional_t<detail::Real<detail::ElementOf<Range>>, detail::ElementOf<Range>, T>;
    std::vector<Element> y(detail::whole_rows(detail::only_port(inputs(), "input"), std::size(x)) *
                           output_width());
    run(x, y);
    return y;
  }

  /// Runs into the caller's memory, which must have the result's size. Once warm, it allocates nothing.
  template <detail::ElementRange Range, detail::WritableRange Result>
  void run(const Range& x, Result&& y) {
    run({{only_input(), x}}, {{only_output(), y}});
  }

  /// Runs on named tensors. All inputs are needed; outputs may be left out.
  void run(std::initializer_list<Input> inputs, std::initializer_list<Output> outputs) {
    engine().run(inputs, outputs);
  }

  void run(std::span<const Input> inputs, std::span<const Output> outputs) { engine().run(inputs, outputs); }

  /// Runs from array to array once the events of `wait_for` are complete, and returns an event that completes
  /// afterwards; the host does not wait. The arrays have the ports' widths, the same number of rows, and any
  /// element type. An output may be the very array of an input, but must not overlap one otherwise.
  template <class In, detail::WritableArray Result>
  cl::Event enqueue(const Array<In>& x, Result&& y, WaitList wait_for = {}) {
    return enqueue({{only_input(), x}}, {{only_output(), y}}, wait_for);
  }

  /// The same on named arrays. All inputs are needed; outputs may be left out.
  cl::Event enqueue(std::initializer_list<ArrayInput> inputs, std::initializer_list<ArrayOutput> outputs,
                    WaitList wait_for = {}) {
    return enqueue(std::span(inputs), std::span(outputs), wait_for);
  }

  cl::Event enqueue(std::span<const ArrayInput> inputs, std::span<const ArrayOutput> outputs,
                    WaitList wait_for = {}) {
    cl::Event done;
    enqueue_in_order(inputs, outputs, {wait_for.events(), &done});
    return done;
  }

  /// As `enqueue`, without the cost of an event. Later work on the same Context still comes after it.
  template <class In, detail::WritableArray Result>
  void submit(const Array<In>& x, Result&& y) {
    submit({{only_input(), x}}, {{only_output(), y}});
  }

  void submit(std::initializer_list<ArrayInput> inputs, std::initializer_list<ArrayOutput> outputs) {
    enqueue_in_order(inputs, outputs, {});
  }

  void submit(std::span<const ArrayInput> inputs, std::span<const ArrayOutput> outputs) {
    enqueue_in_order(inputs, outputs, {});
  }

  /// Takes the weights of a model of the same shapes, and builds nothing.
  void update(const Model& model) { engine().update(model); }

  /// Another Network that shares these weights on the device, until `update` gives either its own.
  [[nodiscard]] Network clone() const { return Network{std::make_unique<detail::Engine>(engine())}; }

  [[nodiscard]] const std::vector<Port>& inputs() const { return engine().model().inputs(); }
  [[nodiscard]] const std::vector<Port>& outputs() const { return engine().model().outputs(); }

  /// The width of the only input.
  [[nodiscard]] std::size_t input_width() const { return engine().model().input_width(); }
  /// The width of the only output.
  [[nodiscard]] std::size_t output_width() const { return engine().model().output_width(); }

  /// The kernels that run `rows` rows. They are built now if they have not been yet.
  PlanReport plan(std::size_t rows = 1) { return engine().plan(rows); }

  /// As `plan`, with each step's time on the device, measured on made-up inputs.
  PlanReport profile(std::size_t rows = 1) { return engine().profile(rows); }

  /// Times other kernels and tile shapes for `rows` rows for about `seconds`, and keeps the fastest right
  /// ones, for this Network and, through the cache, for later ones.
  TuningReport tune(std::size_t rows, double seconds) { return engine().tune(rows, seconds); }

  /// What it holds on the device now.
  [[nodiscard]] MemoryReport memory() const { return engine().memory(); }

 private:
  explicit Network(std::unique_ptr<detail::Engine> engine) : engine_(std::move(engine)) {}

  [[nodiscard]] detail::Engine& engine() const {
    if (!engine_) throw ArgumentError("this Network was moved from; use the one that it was moved to");
    return *engine_;
  }

  [[nodiscard]] std::string_view only_input() const { return detail::only_port(inputs(), "input").name; }
  [[nodiscard]] std::string_view only_output() const { return detail::only_port(outputs(), "output").name; }

  void enqueue_in_order(std::span<const ArrayInput> inputs, std::span<const ArrayOutput> outputs,
                        detail::Order order) {
    detail::require_arrays(*engine().device(), inputs, outputs);
    views_.clear();
    for (const ArrayInput& input : inputs) views_.push_back({input.name, input.array->view});
    for (const ArrayOutput& output : outputs) views_.push_back({output.name, output.array->view});
    engine().enqueue(std::span(views_).first(inputs.size()), std::span(views_).subspan(inputs.size()), order);
  }

  std::unique_ptr<detail::Engine> engine_;
  /// Kept between calls only so that a call allocates nothing.
  std::vector<detail::NamedView> views_;
};

}  // namespace lamina
