// Arrays as the inputs and outputs of a network.
#pragma once

#include <string_view>

#include <lamina/array/array.hpp>

namespace lamina {

/// The array for one named input, whose memory it keeps alive.
struct ArrayInput {
  ArrayInput(std::string_view port, const AnyArray& values) : name(port), array(detail::ref_of(values)) {}

  std::string_view name;
  detail::ArrayRef array;
};

/// The array for one named output, whose memory it keeps alive.
struct ArrayOutput {
  template <detail::WritableArray Result>
  ArrayOutput(std::string_view port, Result&& result) : name(port), array(detail::ref_of(result)) {}
  ArrayOutput(std::string_view port, AnyArray& result) : name(port), array(detail::ref_of(result)) {}

  std::string_view name;
  detail::ArrayRef array;
};

}  // namespace lamina
