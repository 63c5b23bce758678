// Between text and the indices that a model has for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include <lamina/lamina.hpp>

#include "table/csv_cells.hpp"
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

/// Finds the index of a text among an input's labels.
class Categories {
 public:
  explicit Categories(const Port& port) {
    for (std::int64_t index = 0; const std::string& label : port.labels) indices_.emplace(label, index++);
    // Cells lose their padding, which a label may have kept.
    for (std::int64_t index = 0; const std::string& label : port.labels)
      indices_.emplace(trimmed(label), index++);
  }

  [[nodiscard]] std::optional<std::int64_t> find(const std::string& text) const {
    const auto found = indices_.find(text);
    return found == indices_.end() ? std::nullopt : std::optional{found->second};
  }

 private:
  std::unordered_map<std::string, std::int64_t> indices_;
};

inline std::string unknown_category(const Port& port, const std::string& text) {
  return cat(text.empty() ? "the cell is empty" : "the model never saw the category " + excerpt(text),
             "; for ", excerpt(port.name), " it knows ", excerpts(port.labels),
             "; use one of those, or train with this one");
}

}  // namespace lamina::cli
