// The emitter: a stage's expression as OpenCL statements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <lamina/emit/constant_pool.hpp>
#include <lamina/emit/functions.hpp>
#include <lamina/model/schedule.hpp>

namespace lamina::detail {

/// A parameter in the array `weights`, as lines of `depth` numbers in the model's order.
struct StridedParameter {
  std::size_t first;
  std::size_t depth;
  std::size_t line_step;
  std::size_t step;
};

/// What the expressions of one program need around them. They read the pools as the arrays `reals` and
/// `integers`, and run the statement BAD_INDEX when a look-up is out of range.
struct ExpressionScope {
  FunctionSet functions;
  ConstantPool reals;
  ConstantPool integers;
  bool checks_indices = false;
  /// For a kernel that has a copy of `reals` elsewhere.
  std::string reals_name = "reals";
  /// For an export: those that are in no pool.
  std::map<ParameterId, StridedParameter> in_buffer;
};

/// The text that reads `lanes` columns of a stored value, from `column` on. Where values live is up to the
/// caller.
using ReadStored = std::function<std::string(ValueId value, const std::string& column, std::size_t lanes)>;

/// Writes the body of a function that returns a stage's result at `column`. The head's value there, without a
/// dense layer's bias, is the variable `head`.
class ExpressionWriter {
 public:
  /// `type` gives the precision, and the number of consecutive columns to compute at once.
  ExpressionWriter(const Graph& graph, const Stage& stage, ComputeType type, ExpressionScope& scope,
                   ReadStored read)
      : graph_(&graph), stage_(&stage), type_(type), scope_(&scope), read_(std::move(read)) {}

  /// Whether the stage can be written for several lanes: only real functions of one column can. After a
  /// dense layer, the lanes must belong to one position.
  static bool has_vector_form(const Graph& graph, const Stage& stage) {
    std::vector<ValueId> pending{stage.result};
    std::set<ValueId> seen;
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      const Node& node = graph[value];
      if (node.kind != Kind::real) return false;
      if (value == stage.head || stage.reads.contains(value) || node.operation == Operation::constant)
        continue;
      if (node.operation != Operation::map || !detail::has_vector_form(node.function)) return false;
      if (seen.insert(value).second)
        pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    }
    return true;
  }

  std::string body() && {
    const std::string result = at(stage_->result, "column");
    return cat(text_, indent_, "return ", result, ";\n");
  }

 private:
  /// The name of a variable that holds `value` at `column`.
  std::string at(ValueId value, const std::string& wanted_column) {
    const Node& node = (*graph_)[value];
    const std::string column = node.width == 1 ? "0" : wanted_column;
    if (const auto known = names_.find({value, column}); known != names_.end()) return known->second;
    return names_[{value, column}] = declare(type_.with(node.kind).name(), compute(value, column));
  }

  std::string compute(ValueId value, const std::string& column) {
    const Node& node = (*graph_)[value];
    const std::size_t lanes = node.width == 1 ? 1 : type_.lanes;
    if (stage_->reads.contains(value)) return read_(value, column, lanes);
    if (value == stage_->head)
      return node.bias.empty()
                 ? "head"
                 : cat("head + ", number(Kind::real, node.bias, bias_index(node.product, column), lanes));
    switch (node.operation) {
      case Operation::map:
        return apply(node, column);
      case Operation::select:
        return at(node.operands.front(), source_column(node, column));
      case Operation::concat:
        return pick_part(node, column);
      case Operation::lookup:
        return look_up(node, column);
      case Operation::gather:
        return gather(node, column);
      case Operation::rank:
        return rank(node, column);
      default:
        return number(node.kind, node.numbers, column, lanes);
    }
  }

  static std::string bias_index(const Product& shape, const std::string& column) {
    if (shape.positions == 1) return column;
    std::string within = cat(column, " % ", shape.columns, 'u');
    if (shape.groups == 1) return within;
    return cat(column, " / ", shape.positions * shape.columns, "u * ", shape.columns, "u + ", within);
  }

  std::string apply(const Node& node, const std::string& column) {
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const ValueId operand : node.operands) operands.push_back(at(operand, column));
    return scope_->functions.call(node.function, type_.with((*graph_)[node.operands.back()].kind), operands,
                                  node.exact);
  }

  /// Arithmetic where the columns follow a pattern, and a table otherwise.
  std::string source_column(const Node& select, const std::string& column) {
    const auto axes = column_pattern(select.columns);
    if (!axes) return declare("uint", number(Kind::integer, select.numbers, column, 1));
    std::string sum = cat(select.columns[0], 'u');
    for (std::size_t block = 1; const ColumnAxis& axis : *axes) {
      const std::string outer = block == 1 ? column : cat('(', column, " / ", block, "u)");
      block *= axis.count;
      sum += cat(" + ", axis.step, "u * ",
                 block == select.width ? outer : cat('(', outer, " % ", axis.count, "u)"));
    }
    return declare("uint", sum);
  }

  /// Branches, since a part must not be read at another part's column.
  std::string pick_part(const Node& node, const std::string& column) {
    std::string result = cat('t', variables_++);
    text_ += cat(indent_, type_.with(node.kind).name(), ' ', result, " = 0;\n");
    std::size_t first = 0;
    for (const ValueId part : node.operands) {
      const std::size_t width = (*graph_)[part].width;
      const std::string inner = declare("uint", cat(column, " - ", first, 'u'));
      block(cat("if (", inner, " < ", width, "u)"), [&] { return cat(result, " = ", at(part, inner)); });
      first += width;
    }
    return result;
  }

  /// `index` counted from the start. It is not below `entries` if it is out of range.
  std::string checked_entry(const std::string& index, std::size_t entries) {
    std::string entry = declare("ulong", cat(index, " < 0 ? ", index, " + ", entries, " : ", index));
    scope_->checks_indices = true;
    text_ += cat(indent_, "if (", entry, " >= ", entries, ") BAD_INDEX;\n");
    return entry;
  }

  static std::string if_within(const std::string& entry, std::size_t entries, const std::string& found,
                               Kind kind) {
    return cat(entry, " < ", entries, " ? ", found, " : ", kind == Kind::real ? "NAN" : "0");
  }

  std::string look_up(const Node& node, const std::string& column) {
    const std::size_t entries = table_entries(node);
    const std::string index =
        at(node.operands.front(), node.span == 1 ? column : declare("uint", cat(column, " / ", node.span)));
    const std::string entry = checked_entry(index, entries);
    const std::string found =
        number(node.kind, node.numbers, cat(entry, " * ", node.span, " + ", column, " % ", node.span), 1);
    return if_within(entry, entries, found, node.kind);
  }

  std::string gather(const Node& node, const std::string& column) {
    const ValueId source = node.operands[0];
    const std::size_t each = node.width / ((*graph_)[source].width / node.span);
    const std::string entry = checked_entry(at(node.operands[1], column), node.span);
    const std::string place = declare("uint", cat(column, " / ", each, "u * ", node.span, "u + (", entry,
                                                  " < ", node.span, " ? (uint)", entry, " : 0u)"));
    return if_within(entry, node.span, at(source, place), node.kind);
  }

  /// Counts the columns of the run that come before this one.
  std::string rank(const Node& node, const std::string& column) {
    const ValueId source = node.operands[0];
    const std::string x = at(source, column);
    const std::string first = declare("uint", cat(column, " / ", node.span, "u * ", node.span, 'u'));
    std::string count = cat('t', variables_++);
    const std::string other = cat('t', variables_++);
    text_ += cat(indent_, "uint ", count, " = 0;\n");
    block(cat("for (uint ", other, " = ", first, "; ", other, " < ", first, " + ", node.span, "u; ++", other,
              ')'),
          [&] {
            const std::string y = at(source, other);
            const std::string earlier = cat(other, " < ", column);
            const std::string ahead = cat(y, " > ", x, " || (", y, " == ", x, " && ", earlier, ')');
            if ((*graph_)[source].kind == Kind::integer) return cat(count, " += ", ahead);
            return cat(count, " += isnan(", y, ") ? !isnan(", x, ") || ", earlier, " : ", ahead);
          });
    return count;
  }

  /// `write` returns the block's last statement. The variables that it declares end with the block.
  template <class Write>
  void block(const std::string& opening, const Write& write) {
    const auto outer_names = names_;
    text_ += cat(indent_, opening, " {\n");
    indent_ += "  ";
    const std::string last = write();
    text_ += cat(indent_, last, ";\n");
    indent_.resize(indent_.size() - 2);
    text_ += cat(indent_, "}\n");
    names_ = outer_names;
  }

  std::string number(Kind kind, const Parameter& numbers, const std::string& index, std::size_t lanes) {
    if (const auto found = scope_->in_buffer.find(numbers.id); found != scope_->in_buffer.end()) {
      const auto [first, depth, line_step, step] = found->second;
      return cat("weights[", first, " + (", index, ") / ", depth, " * ", line_step, " + (", index, ") % ",
                 depth, " * ", step, ']');
    }
    const std::string place =
        cat((kind == Kind::real ? scope_->reals : scope_->integers).add(numbers), " + ", index);
    if (lanes > 1) return cat("vload", lanes, "(0, ", scope_->reals_name, " + ", place, ')');
    return cat(kind == Kind::real ? scope_->reals_name : "integers", '[', place, ']');
  }

  std::string declare(const std::string& type, const std::string& expression) {
    std::string name = cat('t', variables_++);
    text_ += cat(indent_, "const ", type, ' ', name, " = ", expression, ";\n");
    return name;
  }

  const Graph* graph_;
  const Stage* stage_;
  ComputeType type_;
  ExpressionScope* scope_;
  ReadStored read_;
  std::string text_;
  std::string indent_ = "  ";
  std::size_t variables_ = 0;
  std::map<std::pair<ValueId, std::string>, std::string> names_;
};

}  // namespace lamina::detail
