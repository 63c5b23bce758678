#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <lamina/base/error.hpp>

namespace lamina {

/// What training makes small.
enum class Loss : std::uint8_t {
  /// The mean, over rows and columns, of the squared difference from the target.
  mean_squared_error,
  /// The mean, over rows, of -log softmax(output)[label]. Where the model ends in probabilities, it is
  /// -log output[label], or the model is refused.
  cross_entropy,
  /// L1: the mean, over rows and columns, of the difference's size.
  mean_absolute_error,
  /// The mean of half the squared difference up to `LossTerm::huber_delta`, and of its tangent beyond.
  huber,
  /// For columns that each say yes or no: the mean cross-entropy of sigmoid(output). Where the model ends in
  /// a sigmoid, no second one is applied.
  binary_cross_entropy,
};

/// One term of a weighted sum of losses.
struct LossTerm {
  /// It may be left empty if only one output holds reals.
  std::string output = {};
  Loss loss = Loss::mean_squared_error;
  double weight = 1;
  double huber_delta = 1;
};

/// Resilient backpropagation: each weight has a step of its own, and moves against its gradient's sign.
struct Rprop {
  double first_step = 0.1;
  /// The step's factor when the gradient keeps its sign.
  double grow = 1.2;
  /// The step's factor when the sign flips. The weight then stays where it is.
  double shrink = 0.5;
  double smallest_step = 1e-6;
  double largest_step = 50;
};

/// Gradient descent: velocity = momentum × velocity - rate × gradient, and weights move by the velocity.
struct Backprop {
  double rate = 0.1;
  double momentum = 0.9;
  /// This share of each weight of a dense layer is added to its gradient.
  double weight_decay = 0;
};

/// A fixed step against the gradient's sign.
struct Manhattan {
  double step = 0.005;
};

/// Adam, with bias correction.
struct Adam {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// As in AdamW: each step takes `rate` times this share off the weights of dense layers.
  double weight_decay = 0;
};

/// How weights follow their gradient.
using Optimizer = std::variant<Adam, Rprop, Backprop, Manhattan>;

/// As `TrainerOptions::batch_rows`: one step for all the rows.
inline constexpr std::size_t full_batch = SIZE_MAX;

/// For the constructor of Trainer.
struct TrainerOptions {
  Loss loss = Loss::mean_squared_error;
  Optimizer optimizer = Adam{};
  /// Rows for each step; an epoch's last step takes the rest. 0 stands for 128 with Adam, and for
  /// `full_batch` with the others.
  std::size_t batch_rows = 0;
  /// Whether each epoch takes the rows in a new order, which follows from `seed` and the epoch's number.
  bool shuffle = true;
  std::uint64_t seed = 0;
  /// The output that the loss is on. It may be left empty if only one output holds reals.
  std::string output = {};
  /// Bytes of device memory for the values between layers and for shuffled rows. A batch that needs more is
  /// accumulated in chunks. 0 stands for an eighth of the device's memory, and 512 MiB at most.
  std::size_t workspace_limit = 0;
  /// For tests and benchmarks: as NetworkOptions::strategy, with the names of `Trainer::plan`.
  std::string strategy = {};
  /// A weighted sum, in place of `loss` and `output`. A row of targets holds the terms' side by side.
  std::vector<LossTerm> losses = {};
  /// For float: allows TF32 products and approximate functions, as NetworkOptions::fast does.
  bool fast = false;
  /// Above 0, the time to spend timing kernels for the passes of a step, unless the cache has the result.
  /// Which ones win decides the last bits of the weights.
  double tune_seconds = 0;
};

/// One finished epoch.
struct Epoch {
  /// Counts from 1, across all calls of `fit`.
  std::size_t number = 0;
  /// Over the training rows, each measured just before the step that learned from it.
  double loss = 0;
  /// Over the validation rows, if there are any, after the epoch.
  std::optional<double> validation_loss = {};
  /// The terms of `loss`, without their weights.
  std::vector<double> terms = {};
};

/// What `Trainer::fit` calls as it goes. The host waits for the device before each call.
struct FitCallbacks {
  /// After each epoch. Returning false ends the run.
  std::function<bool(const Epoch&)> on_epoch = {};
  /// Several times a second within a long epoch, with the share of it that is done. Returning false ends the
  /// run and undoes that epoch.
  std::function<bool(double)> on_progress = {};
};

/// Bytes that a Trainer holds on the device.
struct TrainerMemory {
  /// The training and validation rows.
  std::size_t data = 0;
  /// The weights, their last good copy, their gradient and the optimizer's state.
  std::size_t weights = 0;
  /// The values between layers, shuffled rows and unfinished sums.
  std::size_t workspace = 0;
};

/// The loss or a weight stopped being finite. The Trainer is back at the last weights with a finite loss.
class DivergenceError : public Error {
 public:
  using Error::Error;
};

}  // namespace lamina
