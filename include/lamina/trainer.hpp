#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <vector>

#include <lamina/array.hpp>
#include <lamina/context.hpp>
#include <lamina/device_weights.hpp>
#include <lamina/model/model.hpp>
#include <lamina/reports.hpp>
#include <lamina/train/options.hpp>

namespace lamina {

/// Throws the ArgumentError that a Trainer would for these settings, without a device or any data.
LAMINA_API void validate(const Optimizer& optimizer);

/// Trains a Model on a device. The data, the gradients and the optimizer's state stay there. The same device,
/// model, data and options give the same weights.
///
/// Calls from several threads take turns, and all of a `fit` is one turn. It keeps what it needs of its
/// Context and its Model.
class AnyTrainer {
 public:
  /// Uploads the weights. In float16, products are in half, while their sums and the weights that are learned
  /// are in float. Throws a ModelError that names any operation that it cannot train.
  LAMINA_API explicit AnyTrainer(const Context& context, const Model& model, ElementType precision,
                                 const TrainerOptions& options = {});

  LAMINA_API AnyTrainer(AnyTrainer&& other) noexcept;
  LAMINA_API AnyTrainer& operator=(AnyTrainer&& other) noexcept;
  LAMINA_API ~AnyTrainer();

  /// Checks and uploads the rows to learn from, and builds the kernels. A row of `x` is the model's inputs
  /// side by side. `y` has a row of targets, or one class number, for each; for the mean squared error, class
  /// numbers must be of an integer type.
  template <detail::ElementRange X = std::initializer_list<double>,
            detail::ElementRange Y = std::initializer_list<double>>
  void set_data(const X& x, const Y& y) {
    upload_data(elements_of(x), elements_of(y));
  }

  /// As `set_data`, for rows whose loss is only measured, after each epoch.
  template <detail::ElementRange X = std::initializer_list<double>,
            detail::ElementRange Y = std::initializer_list<double>>
  void set_validation(const X& x, const Y& y) {
    upload_validation(elements_of(x), elements_of(y));
  }

  /// For the epochs to come, as in a schedule of rates. An optimizer of the same kind keeps its state.
  LAMINA_API void set_optimizer(const Optimizer& optimizer);

  /// Runs `epochs` more epochs, and returns those that were finished. Throws a DivergenceError if the loss
  /// stops being finite.
  LAMINA_API std::vector<Epoch> fit(std::size_t epochs, const FitCallbacks& callbacks = {});

  /// One step on all the rows of two arrays, of any element types, that are as `set_data` takes them. It
  /// comes after the Context's earlier work, and the host does not wait. A batch that is larger than any
  /// before, or whose targets take another form than the last one's, builds kernels first.
  template <class X, class Y>
  void step(const Array<X>& x, const Array<Y>& y) {
    enqueue_step({"x", x}, {"y", y});
  }

  /// Waits for the calls of `step` since the last call of this, and returns their mean loss. If it stopped
  /// being finite, the next of `collect_loss`, `model` and `fit` throws a DivergenceError.
  LAMINA_API double collect_loss();

  /// The model with its present weights: to run, to save, or to pass to `Network::update`.
  [[nodiscard]] LAMINA_API Model model() const;

  /// For `Network::update`, without a trip through the host.
  [[nodiscard]] LAMINA_API DeviceWeights weights() const;

  /// Values in a row of `x`, and in a row of targets.
  [[nodiscard]] LAMINA_API std::size_t input_width() const;
  [[nodiscard]] LAMINA_API std::size_t output_width() const;

  /// The kernels of a step on the data, or else on arrays. There are none before either has come.
  [[nodiscard]] LAMINA_API PlanReport plan() const;

  /// What it holds on the device now.
  [[nodiscard]] LAMINA_API TrainerMemory memory() const;

 private:
  struct State;

  [[nodiscard]] LAMINA_API State& state() const;
  LAMINA_API void upload_data(ConstElements x, ConstElements y);
  LAMINA_API void upload_validation(ConstElements x, ConstElements y);
  LAMINA_API void enqueue_step(const ArrayInput& x, const ArrayInput& y);

  std::unique_ptr<State> state_;
};

/// An AnyTrainer in half, float or double.
template <class T>
  requires std::same_as<T, half> || std::same_as<T, float> || std::same_as<T, double>
class Trainer : public AnyTrainer {
 public:
  explicit Trainer(const Context& context, const Model& model, const TrainerOptions& options = {})
      : AnyTrainer(context, model, detail::element_type_of<T>(), options) {}
};

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/trainer.hpp>
#endif
