#include <algorithm>
#include <cstddef>

#include "handles.hpp"

using namespace lamina::c;

lamina_status lamina_network_create(const lamina_context* context, const lamina_model* model,
                                    const lamina_network_options* options, lamina_network** network) {
  return create(network, "network", [&] {
    const lamina::Context& device = required(context, "context")->context;
    const lamina::Model& source = required(model, "model")->model;
    const lamina_network_options given = options == nullptr ? lamina_network_options{} : *options;
    const lamina::ElementType precision =
        given.precision == 0 ? source.precision() : element_type(given.precision);
    const lamina::NetworkOptions settings{.rows = std::max<std::size_t>(given.rows, 1),
                                          .fast = given.fast != 0,
                                          .workspace_limit = given.workspace_limit,
                                          .tune_seconds = given.tune_seconds,
                                          .resident = given.resident != 0};
    return lamina_network{device, lamina::AnyNetwork{device, source, precision, settings}};
  });
}

lamina_status lamina_network_clone(const lamina_network* network, lamina_network** clone) {
  return create(clone, "clone", [&] {
    const lamina_network& original = *required(network, "network");
    return lamina_network{original.context, original.network.clone()};
  });
}

void lamina_network_destroy(lamina_network* network) { delete network; }

lamina_status lamina_network_inputs(const lamina_network* network, const lamina_port** ports, size_t* count) {
  return guarded([&] { required(network, "network")->inputs.hand_out(ports, count); });
}

lamina_status lamina_network_outputs(const lamina_network* network, const lamina_port** ports,
                                     size_t* count) {
  return guarded([&] { required(network, "network")->outputs.hand_out(ports, count); });
}
