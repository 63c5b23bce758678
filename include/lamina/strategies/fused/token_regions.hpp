// Regions whose tile holds all the tokens of some rows. So they go on where a TokenSection ends: through
// padding, from one convolution to the next, and through pooling.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <lamina/strategies/fused/rearrangement.hpp>

namespace lamina::detail::fused {

/// The rows of the largest tile.
inline constexpr std::size_t most_tokens = 128;

/// The fewest tokens of its operand on which every window of the layer starts and ends.
inline TokenView operand_view(const Product& layer) {
  return {layer.positions == 1 ? 1 : layer.input_width() / std::gcd(layer.step, layer.depth)};
}

/// The rows of a tile that are no token hold anything, which must not pass for a bad index.
inline bool may_index_by_tile(const Region& region) {
  const Graph& graph = region.schedule().graph;
  const Stage& stage = region.next_stage();
  const std::set<ValueId> values = computed_in(graph, stage);
  return (stage.head || !region.stages().empty()) &&
         std::any_of(values.begin(), values.end(), [&](ValueId x) {
           return graph[x].operation == Operation::lookup || graph[x].operation == Operation::gather;
         });
}

/// A dense layer at `tokens` positions, if its windows are whole tokens of `operand`.
inline std::optional<TokenStage> layer_over(const Product& layer, TokenView operand, std::size_t tokens) {
  const std::size_t channels = layer.input_width() / operand.tokens;
  const std::size_t step = tokens == 1 ? channels : layer.step;
  if (layer.width() != tokens * layer.columns || layer.depth % channels != 0 || step % channels != 0)
    return std::nullopt;
  return TokenStage{
      {tokens, tokens == 1 ? 1 : step / channels * operand.spacing}, operand, layer.depth / channels};
}

inline std::optional<TokenStage> head_for_each(const Region& region, const Node& head, std::size_t tokens) {
  const ValueId value = head.operands.front();
  const bool is_dense = head.operation == Operation::dense;
  TokenView operand = is_dense ? operand_view(head.product) : TokenView{tokens};
  if (const RegionValue* kept = region.kept(value)) {
    operand = kept->view;
  } else if (region.first_reader(value) < region.stages().size()) {
    return std::nullopt;  // That stage may have other tokens.
  }
  if (operand.is_transposed || head.operation == Operation::matmul) return std::nullopt;
  std::optional<TokenStage> how =
      is_dense ? layer_over(head.product, operand, tokens) : TokenStage{operand, operand};
  if (!how || how->result.tokens != tokens) return std::nullopt;
  return region.next_stage().reads.contains(value) && operand != how->result ? std::nullopt : how;
}

/// The next stage, if it is the same for each of `tokens`.
inline std::optional<TokenStage> stage_for_each(const Region& region, std::size_t tokens) {
  const Stage& stage = region.next_stage();
  std::optional how{TokenStage{.result = {tokens}}};
  for (const ValueId value : stage.reads) {
    if (const RegionValue* kept = region.kept(value)) how->result.spacing = kept->view.spacing;
  }
  if (stage.head) how = head_for_each(region, region.schedule().graph[*stage.head], tokens);
  if (!how) return how;
  const auto lies_alike = [&region, view = how->result](ValueId x) {
    return region.kept(x) == nullptr || region.kept(x)->view == view;
  };
  return std::all_of(stage.reads.begin(), stage.reads.end(), lies_alike) ? how : std::nullopt;
}

/// The next stage, if it only moves numbers into such tokens.
inline std::optional<TokenStage> stage_of_slices(const Region& region, TokenView view) {
  if (view.tokens > most_tokens ||
      region.schedule().graph[region.next_stage().result].width % view.tokens != 0)
    return std::nullopt;
  std::optional<std::vector<TokenSlice>> slices = Rearrangement{region}.slices(view);
  return slices ? std::optional{TokenStage{.result = view, .slices = std::move(*slices)}} : std::nullopt;
}

/// The next stage, if it only prepares the operand of the one after it.
inline std::optional<TokenStage> stage_for_next(const Region& region) {
  const Schedule& schedule = region.schedule();
  const std::size_t next = region.end() + 1;
  const Stage& stage = region.next_stage();
  if (stage.head || next == schedule.stages.size()) return std::nullopt;
  const Stage& reader = schedule.stages[next];
  if (!reader.head || schedule.graph[*reader.head].operands.front() != stage.result) return std::nullopt;
  const Node& head = schedule.graph[*reader.head];
  if (head.operation == Operation::dense) return stage_of_slices(region, operand_view(head.product));
  if (head.operation != Operation::reduce || schedule.readers[stage.result] != 1) return std::nullopt;
  return Rearrangement{region}.pooling(head.span);
}

/// The reduction after a stage that `stage_for_next` found to be pooling.
inline std::optional<TokenStage> pooling_stage(const Region& region) {
  const Graph& graph = region.schedule().graph;
  const Stage& stage = region.next_stage();
  const TokenStage& how = region.stages().back().tokens;
  const std::set<ValueId> values = computed_in(graph, stage);
  const auto suits_any_column = [&](ValueId x) {
    return x == stage.head || graph[x].operation == Operation::map || is_scalar_constant(graph[x]);
  };
  const auto is_of_row = [&](ValueId x) {
    return region.kept(x) == nullptr || region.kept(x)->view.tokens == 1;
  };
  const bool fits = how.result.tokens == 1
                        ? std::all_of(stage.reads.begin(), stage.reads.end(), is_of_row)
                        : stage.reads.empty() && std::all_of(values.begin(), values.end(), suits_any_column);
  return fits ? std::optional{how} : std::nullopt;
}

inline std::optional<TokenStage> next_token_stage(const Region& region) {
  if (may_index_by_tile(region)) return std::nullopt;
  if (!region.stages().empty() && region.stages().back().is_addressing()) return pooling_stage(region);
  if (const TokenSection* section = region.schedule().section_of(region.end()))
    return stage_for_each(region, section->tokens);
  std::optional<TokenStage> how = stage_for_next(region);
  if (how || region.stages().empty()) return how;
  how = stage_for_each(region, 1);
  // Files want their channels first again.
  return how ? how
             : stage_of_slices(region,
                               {region.stages().back().tokens.result.tokens, 1, /*is_transposed=*/true});
}

/// Within a section, values lie in memory as its own kernels want them.
inline bool is_between_sections(const Schedule& schedule, std::size_t stage) {
  const TokenSection* section = schedule.section_of(stage);
  return section == nullptr || section->first == stage;
}

/// Whether a launch can end with the region, and does more than it could within a section.
inline bool is_complete(const Region& region) {
  const Schedule& schedule = region.schedule();
  const TokenSection* last = schedule.section_of(region.end() - 1);
  const RegionStage& stage = region.stages().back();
  // The next launch had better repeat columns itself.
  const bool repeats_columns =
      stage.tokens.slices.size() > 1 && region.kept(stage.tokens.slices.front().from.value) != nullptr;
  return region.token_rows() > 1 && !repeats_columns && is_between_sections(schedule, region.end()) &&
         (last == nullptr || last->first != region.first()) && !stage.is_addressing();
}

/// From the shortest to the longest.
inline std::vector<Region> token_regions_from(const Problem& problem, std::size_t first) {
  const Schedule& schedule = problem.schedule;
  std::vector<Region> regions;
  const TokenSection* section = schedule.section_ending_after(first);
  if (section == nullptr || (section->first != first && section->first != first + 1)) return regions;
  for (Region region{problem, first, 1}; region.has_room() && can_hold(problem, region.end());) {
    std::optional<TokenStage> how = next_token_stage(region);
    if (!how) break;
    region.extend(std::move(*how));
    if (region.token_rows() > most_tokens) break;
    if (is_complete(region)) regions.push_back(region);
  }
  return regions;
}

}  // namespace lamina::detail::fused
