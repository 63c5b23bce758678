// The graph of one step as the terms of a Scan.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>

namespace lamina::detail {

/// Whether `function` takes and gives reals, but for the condition of `where`.
inline bool is_cell_function(const Graph& graph, const Node& node) {
  return node.operation == Operation::map && node.kind == Kind::real &&
         graph[node.operands.back()].kind == Kind::real;
}

/// For each value, whether it is one of `sources` or depends on one.
inline std::vector<bool> dependent_values(const Graph& graph, std::span<const ValueId> sources) {
  std::vector<bool> depends(graph.size());
  for (const ValueId source : sources) depends[source] = true;
  for (ValueId value = 0; value < graph.size(); ++value) {
    for (const ValueId operand : graph[value].operands) depends[value] = depends[value] || depends[operand];
  }
  return depends;
}

/// A scan that still lacks its steps, its operands and the first values of its states.
struct Cell {
  Scan scan;
  /// The values of the step that no state affects, and that the `read` terms stand for.
  std::vector<ValueId> reads;
  std::vector<Numbers> matrices;
  std::vector<Numbers> numbers;

  std::size_t add(ScanTerm term) {
    scan.terms.push_back(std::move(term));
    return scan.terms.size() - 1;
  }

  /// Returns the index of the first.
  std::size_t add_numbers(const Numbers& more) {
    std::size_t first = 0;
    for (const Numbers& part : numbers) first += part.size();
    numbers.push_back(more);
    return first;
  }
};

/// The last inputs of a step are its states, and its outputs are their next values.
class CellBuilder {
 public:
  explicit CellBuilder(const Graph& step)
      : step_(&step),
        states_(std::span(step.input_values()).last(step.outputs().size())),
        units_(step[states_.front()].width),
        is_recurrent_(dependent_values(step, states_)),
        needed_(needed_values(step)) {}

  /// Nothing if the step does more to its states than terms can, or is too large for one work-group.
  std::optional<Cell> run() && {
    const auto has_units = [&](ValueId state) {
      return (*step_)[state].width == units_ && (*step_)[state].kind == Kind::real;
    };
    if (step_->size() > most_nodes || states_.size() > most_operands ||
        !std::all_of(states_.begin(), states_.end(), has_units))
      return std::nullopt;
    cell_.scan.units = units_;
    for (const ValueId next : step_->output_values()) cell_.scan.states.push_back({.next = term({next, 0})});
    if (!fits_ || matrices_ == 0 || (matrices_ + 1) * units_ > most_local_reals ||
        cell_.reads.size() > most_operands)
      return std::nullopt;
    return std::move(cell_);
  }

 private:
  // These bound the recursion, the kernel's text and its parameters.
  static constexpr std::size_t most_nodes = 512;
  static constexpr std::size_t most_terms = 512;
  static constexpr std::size_t most_operands = 16;
  /// A row's products and their operand, in double, fit the 32 KiB of local memory that every device has.
  static constexpr std::size_t most_local_reals = 4000;

  /// `units_` columns of a value from `first` on, or that one column for every unit.
  struct Block {
    ValueId value;
    std::size_t first;
    bool broadcast = false;
    auto operator<=>(const Block&) const = default;  // NOLINT(readability-implicit-bool-conversion)
  };

  std::size_t term(Block block) {
    if ((*step_)[block.value].width == 1) block = {block.value, 0, units_ > 1};
    if (const auto known = terms_.find(block); known != terms_.end()) return known->second;
    fits_ = fits_ && cell_.scan.terms.size() < most_terms;
    std::optional<std::size_t> made;
    if (fits_) made = computed(block);
    if (!made && !is_recurrent_[block.value]) made = read(block);
    fits_ = fits_ && made;
    return terms_[block] = made.value_or(0);
  }

  std::optional<std::size_t> computed(const Block& block) {
    const Node& node = (*step_)[block.value];
    if (node.operation == Operation::select) return selected(node, block);
    if (node.operation == Operation::concat) return from_part(node, block);
    if (node.operation == Operation::constant) return number(block, node.numbers);
    if (is_cell_function(*step_, node)) {
      std::vector<std::size_t> operands = node.operands;
      for (std::size_t& operand : operands) operand = term({operand, block.first, block.broadcast});
      return apply(node.function, std::move(operands));
    }
    if (!is_recurrent_[block.value] || block.broadcast || block.first % units_ != 0) return std::nullopt;
    if (is_square_layer(node)) return layer(block);
    if (node.operation != Operation::input) return std::nullopt;
    const auto state = std::find(states_.begin(), states_.end(), block.value) - states_.begin();
    return cell_.add({ScanTerm::Type::state, static_cast<std::size_t>(state)});
  }

  std::optional<std::size_t> selected(const Node& select, const Block& block) {
    const auto columns = std::span(select.columns).subspan(block.first, block.broadcast ? 1 : units_);
    const bool repeats = units_ > 1 && columns.back() == columns.front();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] != columns.front() + (repeats ? 0 : i)) return std::nullopt;
    }
    return term({select.operands.front(), columns.front(), repeats});
  }

  std::optional<std::size_t> from_part(const Node& concat, const Block& block) {
    const std::size_t end = block.first + (block.broadcast ? 1 : units_);
    for (std::size_t first = 0; const ValueId part : concat.operands) {
      if (block.first >= first && end <= first + (*step_)[part].width)
        return term({part, block.first - first, block.broadcast});
      first += (*step_)[part].width;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_square_layer(const Node& node) const {
    return is_plain_dense(node) && node.product.depth == units_ && node.width % units_ == 0;
  }

  /// All layers of one operand come together, so that they are one phase.
  std::size_t layer(const Block& block) {
    const Node& dense = (*step_)[block.value];
    const std::size_t operand = term({dense.operands.front(), 0});
    const bool is_new = !first_products_.contains(block.value);
    for (ValueId value = 0; value < step_->size() && is_new; ++value) {
      const Node& sibling = (*step_)[value];
      if (!needed_[value] || !is_square_layer(sibling) || sibling.operands != dense.operands) continue;
      first_products_[value] = cell_.scan.terms.size();
      cell_.matrices.push_back(sibling.numbers);
      for (std::size_t i = 0; i < sibling.width / units_; ++i)
        cell_.add({.type = ScanTerm::Type::product, .index = matrices_++, .operands = {operand}});
    }
    const std::size_t product = first_products_[block.value] + block.first / units_;
    return dense.bias.empty() ? product : apply(Function::add, {product, number(block, dense.bias)});
  }

  std::size_t apply(Function function, std::vector<std::size_t> operands) {
    return cell_.add(
        {.type = ScanTerm::Type::function, .function = function, .operands = std::move(operands)});
  }

  std::size_t number(const Block& block, const Numbers& numbers) {
    const auto [place, is_new] = first_numbers_.try_emplace(block.value);
    if (is_new) place->second = cell_.add_numbers(numbers);
    return cell_.add({ScanTerm::Type::number, 0, place->second + block.first, 0, block.broadcast});
  }

  std::size_t read(const Block& block) {
    std::vector<ValueId>& reads = cell_.reads;
    const auto index =
        static_cast<std::size_t>(std::find(reads.begin(), reads.end(), block.value) - reads.begin());
    if (index == reads.size()) reads.push_back(block.value);
    return cell_.add(
        {ScanTerm::Type::read, index, block.first, (*step_)[block.value].width, block.broadcast});
  }

  const Graph* step_;
  std::span<const ValueId> states_;
  std::size_t units_;
  std::vector<bool> is_recurrent_;
  std::vector<bool> needed_;
  Cell cell_;
  bool fits_ = true;
  std::size_t matrices_ = 0;
  std::map<Block, std::size_t> terms_;
  std::map<ValueId, std::size_t> first_products_;
  std::map<ValueId, std::size_t> first_numbers_;
};

}  // namespace lamina::detail
