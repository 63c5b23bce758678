// The terms of a scan as the functions that kernels/common/cell.cl asks for.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail {

inline std::size_t all_matrices(const Scan& scan) {
  std::size_t count = 0;
  for (const Scan::Phase& phase : scan.phases()) count += phase.matrices;
  return count;
}

/// The most of one phase.
inline std::size_t phase_matrices(const Scan& scan) {
  std::size_t most = 0;
  for (const Scan::Phase& phase : scan.phases()) most = larger(most, phase.matrices);
  return most;
}

class CellWriter {
 public:
  CellWriter(LaunchWriter& writer, const Problem& problem, const Node& node, std::size_t cell_units)
      : writer_(&writer),
        problem_(&problem),
        node_(&node),
        scan_(&node.scan),
        type_{Kind::real, problem.precision.real() == ElementType::float64, cell_units},
        phases_(node.scan.phases()),
        kept_(node.scan.states.size()),
        bodies_(phases_.size() + 1) {}

  /// Also defines KEPT and READS.
  std::string functions() && {
    name_terms();
    for (std::size_t i = 0; i < scan_->terms.size(); ++i) write_term(i);
    std::string firsts;
    for (std::size_t i = 0; i < phases_.size(); ++i) {
      firsts += cat("phase == ", i, " ? ", phases_[i].first_matrix, " : ");
      bodies_[i] += cat("    return ", names_[phases_[i].operand], ";\n");
    }
    write_states();
    std::string advance;
    for (std::size_t i = 0; i < bodies_.size(); ++i)
      advance += cat("  if (phase == ", i, ") {\n", bodies_[i], "  }\n");
    writer_->define("KEPT", kept_).define("READS", larger(reads_, 1));
    return cat("INLINE int first_matrix(int phase) { return ", firsts, "MATRICES; }\n",
               "INLINE void start_cell(cell* values, uint row, uint unit, EPILOGUE_PARAMETERS) {\n", start_,
               "}\n",
               "INLINE void fetch_reads(cell* values, cell* ahead, uint row, uint unit, uint step, "
               "EPILOGUE_PARAMETERS) {\n",
               fetch_, "}\n", "INLINE cell advance(int phase, cell* values, const cell* sums) {\n", advance,
               "  return 0;\n}\n",
               "INLINE void store_states(const cell* values, global storage* y, uint step, bool is_last) {\n",
               store_, "}\n");
  }

 private:
  /// The call of `advance` that computes a term.
  [[nodiscard]] std::size_t phase_of(std::size_t term) const {
    std::size_t phase = 0;
    while (phase < phases_.size() && phases_[phase].first_term <= term) ++phase;
    return phase;
  }

  /// The states come first in `values`. A computed term is there only if a later phase reads it.
  void name_terms() {
    std::vector<std::size_t> last_phase(scan_->terms.size());
    for (std::size_t i = 0; i < last_phase.size(); ++i) {
      const ScanTerm& term = scan_->terms[i];
      for (const std::size_t operand : term.operands)
        last_phase[operand] = phase_of(i) - (term.type == ScanTerm::Type::product ? 1 : 0);
    }
    for (const ScanState& state : scan_->states) last_phase[state.next] = phases_.size();
    for (std::size_t i = 0; i < last_phase.size(); ++i) {
      const ScanTerm& term = scan_->terms[i];
      if (term.type == ScanTerm::Type::state) {
        names_.push_back(cat("values[", term.index, ']'));
      } else {
        const bool lasts = term.operands.empty() || last_phase[i] > phase_of(i);
        names_.push_back(lasts ? cat("values[", kept_++, ']') : cat('t', i));
      }
    }
  }

  void write_term(std::size_t index) {
    const ScanTerm& term = scan_->terms[index];
    const std::string& name = names_[index];
    if (term.type == ScanTerm::Type::state) return;
    if (!term.operands.empty()) {
      bodies_[phase_of(index)] +=
          cat("    ", name.starts_with('t') ? "const cell " : "", name, " = ", computed(index), ";\n");
    } else if (term.step == 0) {
      start_ += cat("  ", name, " = ", fetched(term), ";\n");
    } else {
      fetch_ahead(name, term);
    }
  }

  void fetch_ahead(const std::string& name, const ScanTerm& term) {
    const std::string ahead = cat("ahead[", reads_++, ']');
    const Problem& problem = *problem_;
    if (term.type != ScanTerm::Type::read || term.broadcast ||
        problem.precision.stored_type(problem.graph()[node_->operands[term.index]]) !=
            problem.precision.storage) {
      fetch_ += cat("  ", name, " = ", ahead, ";\n  ", ahead, " = ", fetched(term), ";\n");
      return;
    }
    const ValueId sequence = node_->operands[term.index];
    fetch_ += cat("  ", name, " = arrived_cell(", ahead, ");\n  ", ahead, " = request_cell(",
                  writer_->tensor_start(sequence), " + row * ", problem.stride(sequence), "u + ",
                  column_of(term), ");\n");
  }

  static std::string column_of(const ScanTerm& term) {
    return cat(term.first, 'u', term.step == 0 ? "" : cat(" + step * ", term.step, 'u'),
               term.broadcast ? "" : " + unit");
  }

  std::string computed(std::size_t index) {
    const ScanTerm& term = scan_->terms[index];
    if (term.type == ScanTerm::Type::product)
      return cat("sums[", index - phases_[phase_of(index) - 1].first_term, ']');
    std::vector<std::string> x;
    x.reserve(term.operands.size());
    for (const std::size_t operand : term.operands) x.push_back(names_[operand]);
    return writer_->scope().functions.call(term.function, type_, x, node_->exact);
  }

  std::string fetched(const ScanTerm& term) {
    const std::size_t lanes = term.broadcast ? 1 : type_.lanes;
    const std::string column = column_of(term);
    if (term.type == ScanTerm::Type::read)
      return writer_->read_tensor(node_->operands[term.index], "row", column, lanes);
    const std::string place = cat(writer_->scope().reals.add(node_->bias), " + ", column);
    return lanes == 1 ? cat("reals[", place, ']') : cat("vload", lanes, "(0, reals + ", place, ')');
  }

  /// A state's next value may be another state, so all are read before any is set.
  void write_states() {
    std::string setting;
    for (std::size_t i = 0; i < scan_->states.size(); ++i) {
      const ScanState& state = scan_->states[i];
      start_ += cat("  values[", i, "] = ", names_[state.initial], ";\n");
      bodies_.back() += cat("    const cell next", i, " = ", names_[state.next], ";\n");
      setting += cat("    values[", i, "] = next", i, ";\n");
      if (state.kept == ScanState::Kept::none) continue;
      const bool all = state.kept == ScanState::Kept::all;
      store_ += cat(all ? "  " : "  if (is_last) ", "STORE_CELL(y + ", scan_->first_column(i),
                    all ? " + step * UNITS" : "", ", values[", i, "]);\n");
    }
    bodies_.back() += setting;
  }

  LaunchWriter* writer_;
  const Problem* problem_;
  const Node* node_;
  const Scan* scan_;
  ComputeType type_;
  std::vector<Scan::Phase> phases_;
  std::vector<std::string> names_;
  std::size_t kept_;
  std::size_t reads_ = 0;
  std::string start_;
  std::string fetch_;
  std::vector<std::string> bodies_;
  std::string store_;
};

/// Adds all the constants of kernels/common/cell.cl, and the arguments of a kernel for the scan `result`.
inline void write_scan(LaunchWriter& writer, const Problem& problem, ValueId result,
                       const WeightLayout& layout, std::size_t cell_units = 1) {
  const Node& node = problem.graph()[result];
  const Scan& scan = node.scan;
  writer.define("CELL_UNITS", cell_units).define("UNITS", scan.units).define("SCAN_STEPS", scan.steps);
  writer.define("REVERSED", scan.reversed).define("PHASES", scan.phases().size());
  writer.define("MATRICES", layout.groups).define("Y_STRIDE", problem.stride(result));
  writer.rows().argument({.type = Argument::Type::packed, .parameters = {{node.numbers.id, layout}}});
  writer.tensor(result).custom_epilogue(CellWriter{writer, problem, node, cell_units}.functions());
}

}  // namespace lamina::detail
