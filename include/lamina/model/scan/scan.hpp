// A recurrence as data. Its states are `units` wide, and its step is a list of terms of that width. Only a
// product looks at other units, so a kernel can give each unit to a work-item.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/model/function.hpp>

namespace lamina::detail {

struct ScanTerm {
  enum class Type : std::uint8_t {
    read,      ///< Columns of the node's operand `index`, from `first` on, and `step` further at each step.
    number,    ///< The node's `bias`, from `first` on.
    state,     ///< The state `index`, as the step before left it.
    product,   ///< The matrix `index` of the node's `numbers`, [units][units], times its operand.
    function,  ///< `function` of its operands. The condition of `where` is a real, and true unless 0.
  };

  Type type = Type::state;
  std::size_t index = 0;
  std::size_t first = 0;
  std::size_t step = 0;
  /// One column, or one number, serves every unit.
  bool broadcast = false;
  Function function = Function::identity;
  /// Earlier terms.
  std::vector<std::size_t> operands = {};

  bool operator==(const ScanTerm&) const = default;
};

struct ScanState {
  /// Which of its values the node's result holds.
  enum class Kept : std::uint8_t { none, last, all };

  /// A term that is the same at every step.
  std::size_t initial = 0;
  std::size_t next = 0;
  Kept kept = Kept::all;

  bool operator==(const ScanState&) const = default;
};

/// The result is [state][step][unit], as far as it is kept. Steps lie in the sequence's order.
struct Scan {
  /// Consecutive products of one operand, which are taken together.
  struct Phase {
    std::size_t first_term;
    std::size_t first_matrix;
    std::size_t matrices;
    std::size_t operand;
  };

  std::size_t steps = 0;
  std::size_t units = 0;
  /// From the end of the sequence to its start.
  bool reversed = false;
  std::vector<ScanTerm> terms = {};
  std::vector<ScanState> states = {};

  /// The step that is taken after `taken` others.
  [[nodiscard]] std::size_t step_after(std::size_t taken) const {
    return reversed ? steps - 1 - taken : taken;
  }

  /// Where `state` starts in the result.
  [[nodiscard]] std::size_t first_column(std::size_t state) const {
    std::size_t column = 0;
    for (std::size_t i = 0; i < state; ++i) {
      if (states[i].kept != ScanState::Kept::none)
        column += states[i].kept == ScanState::Kept::all ? steps * units : units;
    }
    return column;
  }
  [[nodiscard]] std::size_t width() const { return first_column(states.size()); }

  [[nodiscard]] std::vector<Phase> phases() const {
    std::vector<Phase> all;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].type != ScanTerm::Type::product) continue;
      const std::size_t operand = terms[i].operands.front();
      if (all.empty() || all.back().first_term + all.back().matrices != i || all.back().operand != operand)
        all.push_back({i, terms[i].index, 0, operand});
      ++all.back().matrices;
    }
    return all;
  }

  bool operator==(const Scan&) const = default;
};

}  // namespace lamina::detail
