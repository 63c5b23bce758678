#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lamina/model/interpreter.hpp>
#include <lamina/reference.hpp>

namespace lamina {

LAMINA_API void reference(const Model& model, std::span<const Input> inputs,
                          std::span<const Output> outputs) {
  detail::require_ports(model.graph());
  detail::HostBatch batch;
  detail::ExactOutputs exact;
  batch.assign(model.inputs(), model.outputs(), inputs, exact.widen(model.outputs(), outputs));
  const std::vector<detail::ValueId>& results = model.graph().output_values();
  detail::Interpreter interpreter{model.graph(), results};
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    interpreter.run(batch.inputs(), row);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const detail::ConstElements result = interpreter[results[i]];
      if (const auto& output = batch.outputs()[i])
        convert_elements(result, output->slice(row * result.size, result.size));
    }
  }
  exact.deliver(model.outputs());
}

}  // namespace lamina
