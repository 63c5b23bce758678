#pragma once

#include <cstddef>
#include <cstdint>

#include <lamina/lamina.hpp>

#include "table/table.hpp"

namespace lamina::cli {

/// Which of the port's text labels the element at `position` stands for.
inline std::size_t label_index(const Port& port, ConstElements values, std::size_t position) {
  const auto index = element_at<std::int64_t>(values, position);
  if (index >= 0 && static_cast<std::size_t>(index) < port.labels.size())
    return static_cast<std::size_t>(index);
  throw ModelError(cat("the output \"", port.name, "\" chose label ", index, ", and the model lists ",
                       port.labels.size(), "; export the model again"));
}

}  // namespace lamina::cli
