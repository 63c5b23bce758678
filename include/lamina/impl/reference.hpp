#pragma once

#include <span>

#include <lamina/model/interpreter.hpp>
#include <lamina/reference.hpp>

namespace lamina {

LAMINA_API void reference(const Model& model, std::span<const Input> inputs,
                          std::span<const Output> outputs) {
  detail::require_ports(model.graph());
  detail::Interpreter{model.graph(), model.graph().output_values()}.run_batch(inputs, outputs);
}

}  // namespace lamina
