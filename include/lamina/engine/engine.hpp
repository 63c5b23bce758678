#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/engine/settings.hpp>
#include <lamina/engine/transfer_list.hpp>
#include <lamina/model/interpreter.hpp>
#include <lamina/model/same_shape.hpp>
#include <lamina/plan/plan_cache.hpp>
#include <lamina/plan/profile.hpp>

namespace lamina::detail {

struct NamedView {
  std::string_view name;
  DeviceView view;
};

/// What a Network is, behind its lock.
class Engine {
 public:
  Engine(std::shared_ptr<Device> device, const Model& model, ElementType storage,
         const NetworkOptions& options)
      : Engine(device, first_plans(*device, model, storage, options), RunSettings{device->facts, options}) {
    if (options.tune_seconds > 0 && !plans_.is_tuned(options.rows)) tune(options.rows, options.tune_seconds);
    plans_.plan(options.rows);
    transfers_.make_ready(options.rows, target());
    if (options.resident) transfers_.make_ready(1, target());
  }

  /// The Engine of a clone.
  Engine(const Engine& other)
      : Engine(other.device_, other.plans_.for_model(other.plans_.model()), other.settings_) {
    if (other.transfers_.has_single_row()) transfers_.make_ready(1, target());
  }
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }
  [[nodiscard]] const Model& model() const { return plans_.model()->source; }

  void run(std::span<const Input> inputs, std::span<const Output> outputs) {
    call_.assign(model(), inputs, outputs, runner_.native());
    if (call_.rows() == 0) return;
    // A single row may take a queue of its own.
    if (is_repacking_) device_->queue.finish_own();
    is_repacking_ = false;
    const HostTransfer& taken = transfers_.run(call_, target());
    if (plans_.model()->has_lookups && !taken.declines_bad_indices()) report_bad_index();
  }

  /// The views are of this device, and overlap only as `ChunkedRunner::enqueue` allows.
  void enqueue(std::span<const NamedView> inputs, std::span<const NamedView> outputs, Order order) {
    gather_views(inputs, outputs);
    const std::size_t rows = views_.front().rows;
    if (rows == 0) return device_->queue.mark(order);
    transfers_.stop();
    Executable& plan = plans_.plan(rows);
    if (!order.after.empty()) device_->queue.mark({.after = order.after});
    plan.forget_ports(views_.size());
    runner_.enqueue(plan, views_, order.done);
  }

  /// Either all of the new weights are in place, or the old ones still are.
  void update(const Model& model) {
    require_same_shape(this->model().graph(), model.graph());
    if (std::shared_ptr<PreparedModel> same_stages = plans_.model()->with_weights_of(model)) {
      WeightUpdate update{*device_, same_stages->weights};
      transfers_.prepare(update);
      return plans_.take_weights(std::move(same_stages), update);
    }
    // Its functions differ, or its constants change what simplifies.
    plan_for(std::make_shared<PreparedModel>(model, plans_.precision().storage));
  }

  /// The first time, and while a clone shares the weights, it plans again. Otherwise it only enqueues.
  void update(const std::shared_ptr<const LiveWeights>& live) {
    if (plans_.model()->live.lock() != live || plans_.model().use_count() > 1) {
      require_same_shape(model().graph(), live->model.graph());
      return plan_for(std::make_shared<PreparedModel>(live, plans_.precision().storage));
    }
    transfers_.stop();
    is_repacking_ = true;
    plans_.model()->weights.repack(&live->buffer, live->bytes);
  }

  PlanReport plan(std::size_t rows) {
    PlanReport report = plans_.report(rows);
    transfers_.describe(rows, target(), report);
    return report;
  }

  std::vector<std::string> source(std::size_t rows) {
    std::vector<std::string> texts;
    for (const Choice& choice : plans_.plan(rows).choices()) {
      for (Launch& launch : choice.launches(plans_.problem(rows)))
        texts.push_back(std::move(launch.source.text));
    }
    return texts;
  }

  [[nodiscard]] std::vector<std::string> offered_kernels(std::size_t rows) const {
    return offered_names(plans_.problem(rows), !device_->portable);
  }

  PlanReport profile(std::size_t rows) {
    PlanReport report = plan(rows);
    device_->queue.finish();  // The plan's kernels keep state, so they must not run on two queues at once.
    time_steps(*device_, plans_.problem(rows), test_rows(rows), plans_.plan(rows), report.steps);
    return report;
  }

  TuningReport tune(std::size_t rows, double seconds) {
    if (rows <= 1) transfers_.forget_single_row();  // It follows the plan for one row.
    return plans_.tune(rows, test_rows(rows), std::chrono::duration<double>{seconds});
  }

  [[nodiscard]] MemoryReport memory() const {
    return {plans_.model()->weights.bytes(), runner_.bytes() + transfers_.bytes()};
  }

 private:
  Engine(std::shared_ptr<Device> device, PlanCache plans, const RunSettings& settings)
      : device_(std::move(device)),
        plans_(std::move(plans)),
        settings_(settings),
        runner_(*device_, plans_.graph(), plans_.precision(), settings.byte_limit / 2),
        transfers_(settings) {}

  static PlanCache first_plans(Device& device, const Model& model, ElementType storage,
                               const NetworkOptions& options) {
    device.require_type(storage);
    require_ports(model.graph());
    const Precision precision{storage, options.fast && storage == ElementType::float32};
    return {device, std::make_shared<PreparedModel>(model, storage), precision, options.strategy,
            options.rows};
  }

  void plan_for(std::shared_ptr<PreparedModel> model) {
    PlanCache plans = plans_.for_model(std::move(model));
    if (transfers_.has_single_row()) transfers_.replace_single_row({*device_, plans, runner_});
    plans_ = std::move(plans);
  }

  TransferTarget target() { return {*device_, plans_, runner_}; }

  /// The device only raises a flag, which an earlier `enqueue` may have done; the CPU finds the row and the
  /// index.
  void report_bad_index() {
    const cl::Buffer& flag = runner_.workspace().bad_index;
    cl_int raised = 0;
    device_->queue.read(flag, 0, sizeof raised, &raised, Wait::yes);
    if (raised == 0) return;
    raised = 0;
    device_->queue.write(flag, 0, sizeof raised, &raised, Wait::yes);
    std::vector<ConstElements> inputs;
    for (std::size_t i = 0; i < model().inputs().size(); ++i)
      inputs.push_back(as_const(call_.tensors()[i].elements));
    require_valid_indices(plans_.graph(), inputs, call_.rows());
  }

  /// As many of `rows` as fit the workspace along with their inputs and outputs.
  std::size_t test_rows(std::size_t rows) {
    const Executable& plan = plans_.plan(rows);
    std::size_t row_bytes = plan.row_bytes();
    for (const DeviceView& port : runner_.native()) row_bytes += port.width * size_of(port.type);
    return smaller(larger(rows, 1), runner_.chunk_rows(plan, row_bytes));
  }

  void gather_views(std::span<const NamedView> inputs, std::span<const NamedView> outputs) {
    const auto add = [this](const Port& port, std::string_view side, const DeviceView& view) {
      const std::size_t rows = views_.empty() ? view.rows : views_.front().rows;
      if (view.width != port.width || view.rows != rows) {
        throw ArgumentError(cat("the ", side, " \"", port.name, "\" has ", view.rows, " rows of ", view.width,
                                "; pass ", rows, " rows of ", port.width));
      }
      views_.push_back(view);
    };
    views_.clear();
    order_by_port(model().inputs(), inputs, &NamedView::view, "input", named_views_);
    for (std::size_t i = 0; i < named_views_.size(); ++i) {
      add(model().inputs()[i], "input", required_input(model().inputs(), named_views_, i));
    }
    order_by_port(model().outputs(), outputs, &NamedView::view, "output", named_views_);
    for (std::size_t i = 0; i < named_views_.size(); ++i) {
      const Port& port = model().outputs()[i];
      add(port, "output",
          named_views_[i].value_or(DeviceView{.rows = views_.front().rows, .width = port.width}));
    }
  }

  std::shared_ptr<Device> device_;
  PlanCache plans_;
  RunSettings settings_;
  ChunkedRunner runner_;
  TransferList transfers_;
  bool is_repacking_ = false;
  // Kept between calls only so that a call allocates nothing.
  HostCall call_;
  std::vector<std::optional<DeviceView>> named_views_;
  std::vector<DeviceView> views_;
};

}  // namespace lamina::detail
