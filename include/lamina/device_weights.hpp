#pragma once

#include <memory>
#include <string>
#include <utility>

#include <lamina/array.hpp>
#include <lamina/context.hpp>
#include <lamina/export_options.hpp>
#include <lamina/model/model.hpp>

namespace lamina {
namespace detail {
struct LiveWeights;
}  // namespace detail

/// A model's weights where they lie on the device, for `Network::update` and `export_opencl`. It keeps them
/// alive, and sees every later change.
class DeviceWeights {
 public:
  /// `weights` has a row for each member, as MemberWeights has.
  LAMINA_API explicit DeviceWeights(const Model& population, const AnyArray& weights);

  /// Uploads the model's reals: as doubles if that is its precision, and otherwise as floats.
  LAMINA_API explicit DeviceWeights(const Context& context, const Model& model);

  explicit DeviceWeights(std::shared_ptr<const detail::LiveWeights> live) : live_(std::move(live)) {}

  // Declared so that there is no move: it is never empty.
  DeviceWeights(const DeviceWeights&) = default;
  DeviceWeights& operator=(const DeviceWeights&) = default;

  /// What an exported function takes as its first argument. The layout is that function's concern.
  [[nodiscard]] LAMINA_API const cl::Buffer& buffer() const;

  /// For the rest of the library.
  [[nodiscard]] const std::shared_ptr<const detail::LiveWeights>& live() const { return live_; }

 private:
  std::shared_ptr<const detail::LiveWeights> live_;
};

/// As `export_opencl` of a Model, for a function whose first parameter is `global const float* weights`, or
/// double if they are. So the model may be of any size, and may go on learning.
LAMINA_API std::string export_opencl(const DeviceWeights& weights, const ExportOptions& options = {});

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/device_weights.hpp>
#endif
