#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include <lamina/base/api.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// The right answer for named tensors: computed on the CPU in double, from the model as it was given.
LAMINA_API void reference(const Model& model, std::span<const Input> inputs, std::span<const Output> outputs);

/// The same, for braced lists.
inline void reference(const Model& model, std::initializer_list<Input> inputs,
                      std::initializer_list<Output> outputs) {
  reference(model, std::span(inputs), std::span(outputs));
}

/// The right answer of a model with one input and one output. `x` holds any whole number of rows.
template <detail::ElementRange Range = std::initializer_list<double>>
std::vector<double> reference(const Model& model, const Range& x) {
  const Port& input = detail::only_port(model.inputs(), "input");
  const Port& output = detail::only_port(model.outputs(), "output");
  std::vector<double> y(detail::whole_rows(input, std::size(x)) * output.width);
  reference(model, {{input.name, x}}, {{output.name, y}});
  return y;
}

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/reference.hpp>
#endif
