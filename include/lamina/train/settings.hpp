// The settings of optimizers and losses: which are allowed, and what kernels/train/update.cl takes of them.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <variant>
#include <vector>

#include <lamina/base/text.hpp>
#include <lamina/train/options.hpp>

namespace lamina::detail {

using KernelSettings = std::array<double, 8>;

/// `step` counts from 1.
inline KernelSettings kernel_settings(const Adam& adam, double step) {
  return {adam.rate / (1 - std::pow(adam.beta1, step)),
          1 - adam.beta1,
          1 - adam.beta2,
          adam.epsilon,
          1 / std::sqrt(1 - std::pow(adam.beta2, step)),
          adam.rate * adam.weight_decay};
}
inline KernelSettings kernel_settings(const Rprop& rprop, double /*step*/) {
  return {rprop.first_step, rprop.grow, rprop.shrink, rprop.smallest_step, rprop.largest_step};
}
inline KernelSettings kernel_settings(const Backprop& backprop, double /*step*/) {
  return {backprop.rate, backprop.momentum, backprop.weight_decay};
}
inline KernelSettings kernel_settings(const Manhattan& manhattan, double /*step*/) {
  return {manhattan.step};
}

inline void require_setting(bool holds, std::string_view name, double value, std::string_view wanted) {
  if (!holds || !std::isfinite(value))
    throw ArgumentError(cat(name, " is ", value, "; pass a number ", wanted));
}

inline void require_fraction(std::string_view name, double value) {
  require_setting(value >= 0 && value < 1, name, value, "from 0 to below 1");
}

inline void require_valid(const Adam& adam) {
  require_setting(adam.rate >= 0, "Adam's rate", adam.rate, "of 0 or more");
  require_fraction("Adam's beta1", adam.beta1);
  require_fraction("Adam's beta2", adam.beta2);
  require_setting(adam.epsilon >= 1e-37, "Adam's epsilon", adam.epsilon, "of 1e-37 or more");
  require_setting(adam.weight_decay >= 0, "the weight decay", adam.weight_decay, "of 0 or more");
}

inline void require_valid(const Rprop& rprop) {
  require_setting(rprop.grow >= 1, "RPROP's factor to grow by", rprop.grow, "of 1 or more");
  require_fraction("RPROP's factor to shrink by", rprop.shrink);
  require_setting(rprop.smallest_step >= 1e-37, "RPROP's smallest step", rprop.smallest_step,
                  "of 1e-37 or more");
  require_setting(rprop.largest_step >= rprop.smallest_step, "RPROP's largest step", rprop.largest_step,
                  cat("of ", rprop.smallest_step, " or more"));
  require_setting(rprop.first_step >= rprop.smallest_step && rprop.first_step <= rprop.largest_step,
                  "RPROP's first step", rprop.first_step,
                  cat("from ", rprop.smallest_step, " to ", rprop.largest_step));
}

inline void require_valid(const Backprop& backprop) {
  require_setting(backprop.rate >= 0, "the learning rate", backprop.rate, "of 0 or more");
  require_fraction("the momentum", backprop.momentum);
  require_setting(backprop.weight_decay >= 0, "the weight decay", backprop.weight_decay, "of 0 or more");
}

inline void require_valid(const Manhattan& manhattan) {
  require_setting(manhattan.step >= 0, "Manhattan's step", manhattan.step, "of 0 or more");
}

inline const Optimizer& checked(const Optimizer& optimizer) {
  std::visit([](const auto& each) { require_valid(each); }, optimizer);
  return optimizer;
}

/// The terms of the loss, whichever way `options` give them.
inline std::vector<LossTerm> loss_terms(const TrainerOptions& options) {
  if (options.losses.empty()) return {{options.output, options.loss}};
  if (!options.output.empty() || options.loss != TrainerOptions{}.loss)
    throw ArgumentError("the options have `losses`, and also a `loss` or an `output`; make that a term too");
  for (const LossTerm& term : options.losses) {
    require_setting(term.weight >= 0, "a loss's weight", term.weight, "of 0 or more");
    require_setting(term.huber_delta > 0, "Huber's delta", term.huber_delta, "above 0");
  }
  return options.losses;
}

}  // namespace lamina::detail
