// What a scan means: one row, on the CPU, in double.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/node.hpp>

namespace lamina::detail {

class ScanEvaluator {
 public:
  ScanEvaluator(const Node& node, std::vector<std::span<const double>> operands)
      : scan_(&node.scan),
        operands_(std::move(operands)),
        matrices_(node.numbers.to_vector()),
        numbers_(node.bias.to_vector()),
        terms_(node.scan.terms.size(), std::vector<double>(node.scan.units)),
        states_(node.scan.states.size()) {}

  void run(std::span<double> result) && {
    for (std::size_t i = 0; i < states_.size(); ++i) {
      compute(scan_->states[i].initial, 0);
      states_[i] = terms_[scan_->states[i].initial];
    }
    for (std::size_t taken = 0; taken < scan_->steps; ++taken) {
      const std::size_t step = scan_->step_after(taken);
      for (std::size_t term = 0; term < terms_.size(); ++term) compute(term, step);
      for (std::size_t i = 0; i < states_.size(); ++i) {
        const ScanState& state = scan_->states[i];
        states_[i] = terms_[state.next];
        if (state.kept == ScanState::Kept::none) continue;
        const std::size_t within = state.kept == ScanState::Kept::all ? step * scan_->units : 0;
        std::copy(states_[i].begin(), states_[i].end(), &result[scan_->first_column(i) + within]);
      }
    }
  }

 private:
  void compute(std::size_t index, std::size_t step) {
    for (std::size_t unit = 0; unit < scan_->units; ++unit)
      terms_[index][unit] = value_of(scan_->terms[index], step, unit);
  }

  [[nodiscard]] double value_of(const ScanTerm& term, std::size_t step, std::size_t unit) const {
    const std::size_t column = term.first + step * term.step + (term.broadcast ? 0 : unit);
    if (term.type == ScanTerm::Type::read) return operands_[term.index][column];
    if (term.type == ScanTerm::Type::number) return numbers_[column];
    if (term.type == ScanTerm::Type::state) return states_[term.index][unit];
    if (term.type == ScanTerm::Type::product) {
      const std::vector<double>& x = terms_[term.operands.front()];
      return std::inner_product(x.begin(), x.end(), &matrices_[(term.index * x.size() + unit) * x.size()],
                                0.0);
    }
    std::array<double, 3> x{};
    for (std::size_t i = 0; i < term.operands.size(); ++i) x[i] = terms_[term.operands[i]][unit];
    return entry_of(term.function).on_reals.host(x[0], x[1], x[2]);
  }

  const Scan* scan_;
  std::vector<std::span<const double>> operands_;
  std::vector<double> matrices_;
  std::vector<double> numbers_;
  std::vector<std::vector<double>> terms_;
  std::vector<std::vector<double>> states_;
};

}  // namespace lamina::detail
