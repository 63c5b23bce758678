#pragma once

#include <memory>
#include <utility>

#include <lamina/array/any_array.hpp>
#include <lamina/model/model.hpp>

namespace lamina {
namespace detail {
struct LiveWeights;
}  // namespace detail

/// A Trainer's or a population's weights where they lie on the device, for `Network::update`. It keeps them
/// alive, and sees every later change.
class DeviceWeights {
 public:
  /// `weights` has a row for each member, as MemberWeights has.
  LAMINA_API explicit DeviceWeights(const Model& population, const AnyArray& weights);

  explicit DeviceWeights(std::shared_ptr<const detail::LiveWeights> live) : live_(std::move(live)) {}

  // Declared so that there is no move: it is never empty.
  DeviceWeights(const DeviceWeights&) = default;
  DeviceWeights& operator=(const DeviceWeights&) = default;

  /// For the rest of the library.
  [[nodiscard]] const std::shared_ptr<const detail::LiveWeights>& live() const { return live_; }

 private:
  std::shared_ptr<const detail::LiveWeights> live_;
};

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/device_weights.hpp>
#endif
