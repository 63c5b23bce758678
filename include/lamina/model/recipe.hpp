// How the parameters of a simplified graph follow from those of its source, so that new weights need no new
// graph.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/same_shape.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina::detail {

/// For the parameters that one graph has from another: which of that one's nodes hold them.
class ParameterMap {
 public:
  ParameterMap(const Graph& from, const Graph& to) {
    const std::vector<bool> needed = needed_values(from);
    for (ValueId value = 0; value < from.size(); ++value) {
      for (const auto member : node_parameters) {
        const std::optional<ParameterId> id = to.find_parameter(from[value].*member);
        if (id && needed[value]) holders_[*id] = {value, member};
      }
    }
  }

  /// `to` with the numbers that `from` has in those places.
  [[nodiscard]] Graph apply(const std::vector<Node>& from, Graph to) const {
    std::vector<Numbers> parameters = to.parameters();
    for (const auto& [id, holder] : holders_) parameters[id] = from[holder.first].*holder.second;
    to.set_parameters(std::move(parameters));
    return to;
  }

 private:
  std::map<ParameterId, std::pair<ValueId, Parameter Node::*>> holders_;
};

/// Keeps none of the source's weights alive.
class ParameterRecipe {
 public:
  /// `target` is the result of `steps`, or a graph that was copied from it.
  ParameterRecipe(const Graph& source, const Simplification& steps, const Graph& target,
                  ElementType precision)
      : from_source_(source, steps.rewritten),
        rewritten_(from_source_.apply(std::vector<Node>(source.size()), steps.rewritten)),
        folds_(steps.folds),
        folder_(precision),
        from_folded_(steps.folded, target),
        is_pinned_(source.parameters().size()) {
    for (const Numbers& numbers : steps.pinned) {
      if (const std::optional<ParameterId> id = source.find_parameter(numbers)) is_pinned_[*id] = true;
    }
  }

  /// `target`, which stands for `source`, with the parameters that make it stand for `next`. Nothing if
  /// `next` would have to be simplified differently.
  [[nodiscard]] std::optional<Graph> apply(const Graph& source, const Graph& next,
                                           const Graph& target) const {
    if (!same_structure(source, next)) return std::nullopt;
    for (ParameterId id = 0; id < is_pinned_.size(); ++id) {
      if (is_pinned_[id] && !identical(source.parameters()[id], next.parameters()[id])) return std::nullopt;
    }
    std::vector<Node> nodes = from_source_.apply(next.nodes(), rewritten_).nodes();
    for (const Fold& fold : folds_) {
      if (!apply_fold(nodes, fold, folder_)) return std::nullopt;
    }
    return from_folded_.apply(nodes, target);
  }

 private:
  ParameterMap from_source_;
  /// With blanks for the source's parameters.
  Graph rewritten_;
  std::vector<Fold> folds_;
  AffineFolder folder_;
  ParameterMap from_folded_;
  std::vector<bool> is_pinned_;
};

}  // namespace lamina::detail
