#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <variant>

#include <lamina/lamina.hpp>

#include "options.hpp"

namespace lamina::cli {

/// A Network whose precision is chosen at run time.
class AnyNetwork {
 public:
  /// Prepares for batches of `rows`.
  AnyNetwork(const Context& context, const Model& model, const DeviceOptions& options, std::size_t rows)
      : network_(make(context, model, options.precision_for(model),
                      {.rows = rows, .fast = options.fast, .resident = options.resident})) {}

  void run(std::span<const Input> inputs, std::span<const Output> outputs) {
    std::visit([&](auto& network) { network.run(inputs, outputs); }, network_);
  }

  PlanReport profile(std::size_t rows) {
    return std::visit([&](auto& network) { return network.profile(rows); }, network_);
  }

  TuningReport tune(std::size_t rows, double seconds) {
    return std::visit([&](auto& network) { return network.tune(rows, seconds); }, network_);
  }

  [[nodiscard]] MemoryReport memory() const {
    return std::visit([](const auto& network) { return network.memory(); }, network_);
  }

 private:
  using Variant = std::variant<Network<half>, Network<float>, Network<double>>;

  static Variant make(const Context& context, const Model& model, ElementType precision,
                      const NetworkOptions& options) {
    if (precision == ElementType::float16) return Network<half>{context, model, options};
    if (precision == ElementType::float64) return Network<double>{context, model, options};
    return Network<float>{context, model, options};
  }

  Variant network_;
};

/// "NVIDIA H200 in float32", to stand above any figure.
inline std::string device_title(const Context& context, const Model& model, const DeviceOptions& options) {
  return cat(context.device().name, " in ", name_of(options.precision_for(model)),
             options.fast ? ", fast" : "", options.resident ? ", resident" : "");
}

}  // namespace lamina::cli
