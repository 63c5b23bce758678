#pragma once

#include <memory>
#include <utility>

namespace lamina {
namespace detail {
struct LiveWeights;
}  // namespace detail

/// A Trainer's weights where they lie on the device, for `Network::update`. It keeps them alive, and sees
/// every later step.
class DeviceWeights {
 public:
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
