// The terms of a scan as the functions that kernels/portable/scan.cl asks for.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail::scan_strategy {

class CellWriter {
 public:
  CellWriter(LaunchWriter& writer, const Node& node, ComputeType type)
      : writer_(&writer),
        node_(&node),
        scan_(&node.scan),
        type_(type),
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
               "INLINE void start_cell(lanes* kept, uint row, uint unit, EPILOGUE_PARAMETERS) {\n", start_,
               "}\n",
               "INLINE void fetch_step(lanes* kept, lanes* ahead, uint row, uint unit, uint step, "
               "EPILOGUE_PARAMETERS) {\n",
               fetch_, "}\n", "INLINE lanes advance(int phase, lanes* kept, const lanes* sums) {\n", advance,
               "  return 0;\n}\n",
               "INLINE void store_states(const lanes* kept, global storage* y, uint step, bool is_last) {\n",
               store_, "}\n");
  }

 private:
  /// The call of `advance` that computes a term.
  [[nodiscard]] std::size_t phase_of(std::size_t term) const {
    std::size_t phase = 0;
    while (phase < phases_.size() && phases_[phase].first_term <= term) ++phase;
    return phase;
  }

  /// The states come first in `kept`. A computed term is there only if a later phase reads it.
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
        names_.push_back(cat("kept[", term.index, ']'));
      } else {
        const bool lasts = term.operands.empty() || last_phase[i] > phase_of(i);
        names_.push_back(lasts ? cat("kept[", kept_++, ']') : cat('t', i));
      }
    }
  }

  void write_term(std::size_t index) {
    const ScanTerm& term = scan_->terms[index];
    const std::string& name = names_[index];
    if (term.type == ScanTerm::Type::state) return;
    if (!term.operands.empty()) {
      bodies_[phase_of(index)] +=
          cat("    ", name.starts_with('t') ? "const lanes " : "", name, " = ", computed(index), ";\n");
    } else if (term.step == 0) {
      start_ += cat("  ", name, " = ", fetched(term), ";\n");
    } else {
      const std::string ahead = cat("ahead[", reads_++, ']');
      fetch_ += cat("  ", name, " = ", ahead, ";\n  ", ahead, " = ", fetched(term), ";\n");
    }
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
    const std::string column = cat(term.first, 'u', term.step == 0 ? "" : cat(" + step * ", term.step, 'u'),
                                   term.broadcast ? "" : " + unit");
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
      start_ += cat("  kept[", i, "] = ", names_[state.initial], ";\n");
      bodies_.back() += cat("    const lanes next", i, " = ", names_[state.next], ";\n");
      setting += cat("    kept[", i, "] = next", i, ";\n");
      if (state.kept == ScanState::Kept::none) continue;
      const bool all = state.kept == ScanState::Kept::all;
      store_ += cat(all ? "  " : "  if (is_last) ", "STORE_CELL(y + ", scan_->first_column(i),
                    all ? " + step * UNITS" : "", ", kept[", i, "]);\n");
    }
    bodies_.back() += setting;
  }

  LaunchWriter* writer_;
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

}  // namespace lamina::detail::scan_strategy
