// The host's side of kernels/train/fused_step.cl.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/base/random.hpp>
#include <lamina/train/device/fused_step_layout.hpp>

namespace lamina::detail {

/// One launch in place of a Pass, but for its first `launches_before`, and of RowSums, whose
/// buffers it fills.
class FusedStep {
 public:
  FusedStep(const PassSetting& setting, Pass& pass, RowSums& sums, const Launch& launch,
            std::size_t launches_before)
      : setting_(setting),
        pass_(&pass),
        sums_(&sums),
        launches_before_(launches_before),
        launch_(pass.bind(launch)),
        key_(self_check_key({launch.source.text})) {
    raise_flags_in(setting.weights.faults);
  }

  /// The gradient is that of the mean over `batch_rows`.
  void enqueue(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    pass_->prepare(rows, rows);
    pass_->enqueue_first(launches_before_);
    launch_.supply("stamp").set(setting_.weights.stamp(), 1 / static_cast<float>(batch_rows),
                                to_uint(account * sums_->losses().size()));
    launch_.enqueue(setting_.device.queue, rows.count, pass_->places());
  }

  /// Whether it gives the gradient and the losses that those do on made-up rows, or has done so before.
  bool passes_self_check(bool has_labels) {
    Device& device = setting_.device;
    if (device.results.recall(key_)) return true;
    const Dataset data = made_up_rows(has_labels);
    const DataRows rows{&data, 0, data.rows};
    const ZeroedBuffer unused{device, ElementType::int32, setting_.weights.faults.bytes() / sizeof(cl_int)};
    pass_->run(rows);
    sums_->enqueue_trial(rows, unused);
    const PortValues expected = take_sums();
    raise_flags_in(unused);
    enqueue(rows, rows.count, 0);
    raise_flags_in(setting_.weights.faults);
    const PortValues got = take_sums();
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (!reals_agree(got[i], expected[i],
                       agreement_tolerance(setting_.objective.precision, /*of_gradient=*/true)))
        return false;
    }
    device.results.record(key_, "passed");
    return true;
  }

 private:
  void raise_flags_in(const ZeroedBuffer& faults) {
    launch_.supply("weights").set(setting_.weights.current.buffer(), sums_->gradients().buffer(),
                                  to_uint(sums_->losses().shares()), sums_->losses().buffer().buffer(),
                                  faults.buffer());
  }

  /// Several tiles, and a part of one.
  [[nodiscard]] Dataset made_up_rows(bool has_labels) const {
    const DataShape& shape = setting_.objective.shape;
    const std::size_t rows = smaller(pass_->problem().rows, 301);
    const auto table = [&](ElementType type, std::size_t width, double limit) {
      const Numbers numbers{elements_of(uniform_numbers(rows * width, limit, width)), type};
      ZeroedBuffer buffer{setting_.device, type, round_up(numbers.size(), 2)};
      setting_.device.queue.write(buffer.buffer(), 0, numbers.size() * size_of(type), numbers.elements().data,
                                  Wait::yes);
      return buffer;
    };
    const std::size_t width = shape.target_width(has_labels);
    return {table(shape.input_type, shape.stride(), 1), table(shape.type, width, has_labels ? 0 : 1), rows,
            has_labels, width};
  }

  /// For each parameter, its gradient with the parts added up; then the losses. The buffers are cleared.
  [[nodiscard]] PortValues take_sums() const {
    const ZeroedBuffer& buffer = sums_->gradients();
    const Bytes bytes = buffer.read(setting_.device, buffer.bytes());
    buffer.clear(setting_.device);
    const auto parts = Numbers{{bytes.data(), bytes.size() / sizeof(float), ElementType::float32}, nullptr}
                           .to_vector<float>();
    PortValues gradients;
    for (const TrainedParameter& parameter : setting_.objective.parameters.all()) {
      const GradientPlace place = sums_->places()[gradients.size()];
      std::vector<double>& sum = gradients.emplace_back(parameter.size());
      for (std::size_t i = 0; i < place.parts * sum.size(); ++i)
        sum[i % sum.size()] += parts[place.offset + i];
    }
    gradients.push_back(sums_->losses().totals(1).front());
    sums_->losses().clear();
    return gradients;
  }

  PassSetting setting_;
  Pass* pass_;
  RowSums* sums_;
  std::size_t launches_before_;
  BoundLaunch launch_;
  std::string key_;
};

}  // namespace lamina::detail
