// Matching the arguments of a call to a model's ports.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "module.hpp"

namespace lamina::python {

/// Calls `visit(port, value)` for each item of a dict, or for the only port. `side` is "input" or "output".
template <class Visit>
void for_each_port(const std::vector<Port>& ports, nb::handle given, std::string_view side,
                   const Visit& visit) {
  if (!nb::isinstance<nb::dict>(given)) {
    visit(detail::only_port(ports, side), given);
    return;
  }
  for (const auto [key, value] : nb::borrow<nb::dict>(given))
    visit(ports[detail::index_of_port(ports, nb::str(key).c_str(), side)], value);
}

/// `make(port)` for each output: bare for a call that named no input and has one output, or else in a dict.
template <class Make>
nb::object make_outputs(const std::vector<Port>& ports, nb::handle x, const Make& make) {
  if (ports.size() == 1 && !nb::isinstance<nb::dict>(x)) return make(detail::only_port(ports, "output"));
  nb::dict outputs;
  for (const Port& port : ports) outputs[nb::str(port.name.data(), port.name.size())] = make(port);
  return {std::move(outputs)};
}

/// Reals keep the model's type, and whatever more the precision gives.
inline ElementType result_type(const Port& port, ElementType precision) {
  return is_real(port.type) ? std::max(port.type, precision) : port.type;
}

}  // namespace lamina::python
