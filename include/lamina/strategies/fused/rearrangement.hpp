// A stage that only moves numbers, as addressing within a tile. Transposing, padding, dilating and the
// windows of pooling are all found from where each column comes from, however a file spells them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/fused/region.hpp>

namespace lamina::detail::fused {

/// The Region must outlive it.
class Rearrangement {
 public:
  /// Of the stage that would extend `region`.
  explicit Rearrangement(const Region& region)
      : region_(&region), graph_(&region.schedule().graph), stage_(&region.next_stage()) {}

  /// Nothing if the stage computes anything, or takes too many.
  [[nodiscard]] std::optional<std::vector<TokenSlice>> slices(TokenView view) const {
    constexpr std::size_t most = 12;
    std::vector<TokenSlice> all;
    const std::size_t width = (*graph_)[stage_->result].width / view.tokens;
    for (std::size_t column = 0; column < width; ++column) {
      const std::optional<TokenSlice> next = slice_of(view, column, width);
      if (!next) return std::nullopt;
      if (all.empty() || !join(all.back(), *next)) all.push_back(*next);
      if (all.size() > most) return std::nullopt;
    }
    return all;
  }

  /// As the windows of a reduction over runs of `span`, in a value of the tile.
  [[nodiscard]] std::optional<TokenStage> pooling(std::size_t span) const {
    const std::optional<Source> first = source_of(0);
    const RegionValue* source = first ? region_->kept(first->value) : nullptr;
    const std::size_t results = (*graph_)[stage_->result].width / span;
    if (source == nullptr || span == 1 || results % source->width != 0) return std::nullopt;
    for (const bool is_transposed : {false, true}) {
      const TokenView view{results / source->width, 1, is_transposed};
      if (const std::optional<Pooling> found = pooling_as(view, *source, span))
        return TokenStage{.result = view, .pooling = found};
    }
    return std::nullopt;
  }

 private:
  static std::ptrdiff_t distance(Source from, Source to) {
    return static_cast<std::ptrdiff_t>(to.column) - static_cast<std::ptrdiff_t>(from.column);
  }

  /// Nothing if the column is computed.
  [[nodiscard]] std::optional<Source> source_of(std::size_t column) const {
    for (ValueId value = stage_->result; value != stage_->head;) {
      const Node& node = (*graph_)[value];
      if (node.kind != Kind::real || node.wide) break;
      if (const RegionValue* kept = region_->kept(value); kept != nullptr && kept->view.is_transposed)
        return Source{value, column % kept->view.tokens * kept->width + column / kept->view.tokens};
      if (stage_->reads.contains(value) || node.operation == Operation::constant)
        return Source{value, column};
      if (!is_rearrangement(node)) break;
      auto part = node.operands.begin();
      if (node.operation == Operation::select) column = node.columns[column];
      while (column >= (*graph_)[*part].width) column -= (*graph_)[*part++].width;
      value = *part;
    }
    return std::nullopt;
  }

  /// One column of every token.
  [[nodiscard]] std::optional<TokenSlice> slice_of(TokenView view, std::size_t column,
                                                   std::size_t width) const {
    std::optional<TokenSlice> slice;
    std::optional<Source> fill;
    for (std::size_t token = 0; token < view.tokens; ++token) {
      const std::optional<Source> source = source_of(view.column_of(token, column, width));
      if (!source) return std::nullopt;
      if (!stage_->reads.contains(source->value)) {
        if (fill && (fill->value != source->value || fill->column != source->column)) return std::nullopt;
        fill = source;
      } else if (!slice) {
        slice = {.from = *source, .first_token = token, .end_token = token + 1};
      } else {
        const auto steps = static_cast<std::ptrdiff_t>(token - slice->first_token);
        if (steps == 1) slice->token_step = distance(slice->from, *source);
        if (source->value != slice->from.value || token != slice->end_token++ ||
            distance(slice->from, *source) != steps * slice->token_step)
          return std::nullopt;
      }
    }
    if (!slice) return std::nullopt;
    slice->fill = fill;
    const RegionValue* kept = region_->kept(slice->from.value);
    return kept == nullptr || slice->token_step % static_cast<std::ptrdiff_t>(kept->width) == 0
               ? slice
               : std::nullopt;
  }

  /// Adds `next` to `slice` if it goes on from there.
  bool join(TokenSlice& slice, const TokenSlice& next) const {
    if (next.from.value != slice.from.value || next.token_step != slice.token_step ||
        next.first_token != slice.first_token || next.end_token != slice.end_token)
      return false;
    const auto count = static_cast<std::ptrdiff_t>(slice.count);
    if (slice.fill && next.fill) {
      const bool is_scalar = (*graph_)[slice.fill->value].width == 1;
      if (next.fill->value != slice.fill->value || (!is_scalar && distance(*slice.fill, *next.fill) != count))
        return false;
    }
    const RegionValue* kept = region_->kept(slice.from.value);
    const std::ptrdiff_t step =
        kept == nullptr && count == 1 ? distance(slice.from, next.from) : slice.column_step;
    if (distance(slice.from, next.from) != count * step ||
        (kept != nullptr && next.from.column % kept->width == 0))
      return false;
    slice.column_step = step;
    ++slice.count;
    return true;
  }

  [[nodiscard]] std::optional<Pooling> pooling_as(TokenView view, const RegionValue& source,
                                                  std::size_t span) const {
    // The token of `source` that a term is from; SIZE_MAX unless it is in the same column there.
    const auto token_of = [&](std::size_t token, std::size_t column, std::size_t term) {
      const std::optional<Source> from = source_of(view.column_of(token, column, source.width) * span + term);
      const bool fits = from && from->value == source.id && from->column % source.width == column;
      return fits ? from->column / source.width : SIZE_MAX;
    };
    const std::size_t first = token_of(0, 0, 0);
    const std::size_t second_term = token_of(0, 0, 1);
    const std::size_t second_token = token_of(smaller(1, view.tokens - 1), 0, 0);
    if (first > second_term || first > second_token || larger(second_term, second_token) == SIZE_MAX)
      return std::nullopt;
    for (std::size_t i = 0; i < view.tokens * source.width * span; ++i) {
      const std::size_t token = i / span / source.width;
      if (token_of(token, i / span % source.width, i % span) !=
          first + token * (second_token - first) + i % span * (second_term - first))
        return std::nullopt;
    }
    const std::size_t spacing = source.view.spacing;
    return Pooling{source.id, first * spacing, (second_term - first) * spacing,
                   (second_token - first) * spacing};
  }

  const Region* region_;
  const Graph* graph_;
  const Stage* stage_;
};

}  // namespace lamina::detail::fused
