#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <lamina/array/storage.hpp>
#include <lamina/device_weights.hpp>
#include <lamina/emit/export.hpp>
#include <lamina/execute/live_weights.hpp>
#include <lamina/model/members.hpp>
#include <lamina/model/scan/unroll.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina {

LAMINA_API DeviceWeights::DeviceWeights(const Model& population, const AnyArray& weights) {
  using namespace detail;
  const MemberTables all{population.graph()};
  const ElementType type = weights.type();
  if (weights.rows() != all.members || weights.width() != all.width || type < ElementType::float32) {
    throw ArgumentError(cat("the population got an array of ", describe(weights.shape()), " in ",
                            name_of(type), "; pass ", all.members, " rows of ", all.width,
                            " floats or doubles"));
  }
  ParameterBuffer contents;
  for (const auto& [id, first, width] : all.tables) {
    contents.push_back(
        {id, {type, all.members, width, weights.stride()}, (weights.offset() + first) * size_of(type)});
  }
  const std::shared_ptr<Device>& device = ref_of(weights).shared_device();
  const std::size_t end = weights.offset() + (all.members - 1) * weights.stride() + all.width;
  live_ = std::make_shared<const LiveWeights>(
      LiveWeights{device, population, {*device, weights.buffer()}, end * size_of(type), std::move(contents)});
}

LAMINA_API DeviceWeights::DeviceWeights(const Context& context, const Model& model) {
  using namespace detail;
  const ElementType type =
      model.precision() == ElementType::float64 ? ElementType::float64 : ElementType::float32;
  const std::shared_ptr<Device>& device = device_of(context);
  device->require_type(type);
  const Model unrolled{with_unrolled_scans(model.graph()), model.precision()};
  const std::vector<Numbers>& parameters = unrolled.graph().parameters();
  ParameterBuffer contents;
  for (ParameterId id = 0; id < parameters.size(); ++id) {
    const std::size_t size = parameters[id].size();
    if (is_real(parameters[id].type())) append_parameters(contents, {{id, {type, 1, size, size}}});
  }
  const Bytes bytes = pack(contents, parameters);
  live_ = std::make_shared<const LiveWeights>(
      LiveWeights{device, unrolled, make_constant_buffer(*device, bytes), bytes.size(), std::move(contents)});
}

LAMINA_API const cl::Buffer& DeviceWeights::buffer() const { return live_->buffer; }

LAMINA_API std::string export_opencl(const DeviceWeights& weights, const ExportOptions& options) {
  using namespace detail;
  const LiveWeights& live = *weights.live();
  require_exportable(live.model.graph(), options);
  Schedule stages = schedule(
      with_stored_entries(without_simplifying(with_unrolled_scans(live.model.graph()), options.precision)));
  const ParameterBuffer contents = live.contents_for(stages.graph);
  return FunctionExporter{std::move(stages), options, contents}.text();
}

}  // namespace lamina
