#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <vector>

#include <lamina/train/training.hpp>

namespace lamina {

/// Trains a Model on a device, in float or double. The data, the gradients and the optimizer's state stay
/// there. The same device, model, data and options give the same weights.
///
/// One thread uses a Trainer at a time. It keeps what it needs of its Context and its Model.
template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
class Trainer {
 public:
  /// Uploads the weights. Throws a ModelError that names any operation that it cannot train.
  explicit Trainer(const Context& context, const Model& model, const TrainerOptions& options = {})
      : training_(std::make_unique<detail::Training>(context.state(), model, detail::element_type_of<T>(),
                                                     options)) {}

  /// Checks and uploads the rows to learn from, and builds the kernels. A row of `x` is the model's inputs
  /// side by side. `y` has a row of targets, or one class number, for each; for the mean squared error, class
  /// numbers must be of an integer type.
  template <detail::ElementRange X = std::initializer_list<T>,
            detail::ElementRange Y = std::initializer_list<T>>
  void set_data(const X& x, const Y& y) {
    training().set_data(detail::elements_of(x), detail::elements_of(y));
  }

  /// As `set_data`, for rows whose loss is only measured, after each epoch.
  template <detail::ElementRange X = std::initializer_list<T>,
            detail::ElementRange Y = std::initializer_list<T>>
  void set_validation(const X& x, const Y& y) {
    training().set_validation(detail::elements_of(x), detail::elements_of(y));
  }

  /// For the epochs to come, as in a schedule of rates. An optimizer of the same kind keeps its state.
  void set_optimizer(const Optimizer& optimizer) { training().set_optimizer(optimizer); }

  /// Runs `epochs` more epochs, and returns those that were finished. Throws a DivergenceError if the loss
  /// stops being finite.
  std::vector<Epoch> fit(std::size_t epochs, const FitCallbacks& callbacks = {}) {
    return training().fit(epochs, callbacks);
  }

  /// The model with its present weights: to run, to save, or to pass to `Network::update`.
  [[nodiscard]] Model model() const { return training().model(); }

  /// Values in a row of `x`, and in a row of targets.
  [[nodiscard]] std::size_t input_width() const { return training().shape().input_width; }
  [[nodiscard]] std::size_t output_width() const { return training().shape().output_width; }

  /// What it holds on the device now.
  [[nodiscard]] TrainerMemory memory() const { return training().memory(); }

 private:
  [[nodiscard]] detail::Training& training() const {
    if (!training_) throw ArgumentError("this Trainer was moved from; use the one that it was moved to");
    return *training_;
  }

  std::unique_ptr<detail::Training> training_;
};

}  // namespace lamina
