// Many models of one shape as one: every member on each row, or the one that each row names.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/model/rebuild.hpp>
#include <lamina/model/same_shape.hpp>
#include <lamina/model/stacker.hpp>

namespace lamina::detail {

using Members = std::vector<const Graph*>;

inline constexpr std::string_view member_input = "member";

inline bool same_structure(const Members& members) {
  return std::all_of(members.begin(), members.end(),
                     [&](const Graph* member) { return same_structure(*member, *members.front()); });
}

inline void require_same_ports(const Members& members) {
  if (members.empty()) throw ArgumentError("there are no members; pass at least one model");
  require_ports(*members.front());
  const auto ports_of = [](const Graph& graph) {
    return cat("the inputs ", shapes_of(graph.inputs()), " and the outputs ", shapes_of(graph.outputs()));
  };
  const auto same_labels = [](const std::vector<Port>& a, const std::vector<Port>& b) {
    return std::equal(a.begin(), a.end(), b.begin(),
                      [](const Port& x, const Port& y) { return x.labels == y.labels; });
  };
  const Graph& first = *members.front();
  for (std::size_t i = 1; i < members.size(); ++i) {
    if (ports_of(*members[i]) != ports_of(first)) {
      throw ModelError(cat("member ", i, " has ", ports_of(*members[i]), ", and member 0 has ",
                           ports_of(first), "; pass models with the same ones"));
    }
    if (!same_labels(first.inputs(), members[i]->inputs()) ||
        !same_labels(first.outputs(), members[i]->outputs()))
      throw ModelError(cat("member ", i, " has other labels than member 0; pass models with the same ones"));
  }
}

inline Graph ensemble_of(const Members& members) {
  require_same_ports(members);
  const Graph& first = *members.front();
  Graph graph;
  std::vector<Stacked> inputs;
  for (const Port& port : first.inputs()) inputs.push_back({graph.input(port), /*shared=*/true});

  std::vector<std::vector<ValueId>> parts(first.outputs().size());
  if (same_structure(members)) {
    const std::vector<Stacked> moved = add_stacked(graph, members, inputs, first.output_values());
    for (std::size_t i = 0; i < parts.size(); ++i)
      parts[i] = {
          Stacker{graph, members.size()}.spread(moved[first.output_values()[i]], first.outputs()[i].width)};
  } else {
    for (const Graph* member : members) {
      const std::vector<ValueId> outputs = embed(graph, *member, graph.input_values());
      for (std::size_t i = 0; i < parts.size(); ++i) parts[i].push_back(outputs[i]);
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Port port = first.outputs()[i];
    port.columns.clear();
    graph.output(std::move(port), graph.concat(std::move(parts[i])));
  }
  return graph;
}

/// A member's numbers are entries of tables, so a layer is a matmul by a look-up. Its kernel reads the table
/// in place.
class PopulationWriter {
 public:
  explicit PopulationWriter(Members members) : members_(std::move(members)) {
    require_same_ports(members_);
    if (!same_structure(members_))
      throw ModelError("the members have different layers; pass models that differ only in their weights");
  }

  Graph write() && {
    Graph widened = *members_.front();
    widened.input({std::string{member_input}, 1, ElementType::int64});
    return rebuild(widened, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
      graph_ = &target;
      return add(widened.id_of(node), std::move(operands));
    });
  }

 private:
  ValueId add(ValueId value, std::vector<ValueId> operands) {
    const Node& node = (*members_.front())[value];
    if (node.operation == Operation::dense) return add_layer(value, operands.front());
    const auto is_same = [&](const Graph* member) { return same_numbers((*member)[value], node); };
    if (std::all_of(members_.begin(), members_.end(), is_same))
      return graph_->copy(node, std::move(operands));
    if (node.operation == Operation::constant) {
      const ValueId constant = own(value, &Node::numbers);
      if (node.kind == Kind::real) graph_->mark_wide(constant);
      return constant;
    }
    throw ModelError(node.operation == Operation::scan
                         ? "the members differ in a recurrence over a whole sequence; pass one step of each"
                         : "the members differ in a look-up table; give them all the same one");
  }

  ValueId add_layer(ValueId value, ValueId x) {
    const Node& dense = (*members_.front())[value];
    const Product& shape = dense.product;
    const ValueId sums = graph_->matmul(x, own(value, &Node::numbers),
                                        {.rows = shape.positions,
                                         .depth = shape.depth,
                                         .columns = shape.columns,
                                         .count = shape.groups,
                                         .left = {0, shape.group_step, shape.step, 1},
                                         .right = {0, shape.columns * shape.depth, shape.depth, 1}});
    if (dense.bias.empty()) return sums;
    std::vector<std::uint32_t> columns(dense.width);
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i] = static_cast<std::uint32_t>(i / (shape.positions * shape.columns) * shape.columns +
                                              i % shape.columns);
    return graph_->map(Function::add, {sums, graph_->select(own(value, &Node::bias), std::move(columns))});
  }

  /// The numbers that the row's member has there. Layers that share theirs share a table.
  ValueId own(ValueId value, Parameter Node::*numbers) {
    const Parameter& first = (*members_.front())[value].*numbers;
    const auto [table, is_new] = tables_.try_emplace(first.id);
    if (is_new) {
      std::vector<Numbers> entries;
      entries.reserve(members_.size());
      for (const Graph* member : members_) entries.push_back((*member)[value].*numbers);
      table->second = joined_numbers(entries);
    }
    return graph_->lookup(graph_->input_values().back(), table->second, first.size());
  }

  Members members_;
  Graph* graph_ = nullptr;
  std::map<ParameterId, Numbers> tables_;
};

/// Where a population's tables lie in a matrix that has a row for each member.
struct MemberTables {
  struct Table {
    ParameterId id;
    std::size_t first;
    std::size_t width;
  };

  explicit MemberTables(const Graph& population) {
    const std::optional<std::size_t> input = population.find_input(member_input);
    std::set<ParameterId> seen;
    for (const Node& node : population.nodes()) {
      const bool is_table = input && node.operation == Operation::lookup && node.kind == Kind::real &&
                            node.operands.front() == population.input_values()[*input];
      if (!is_table || (members != 0 && table_entries(node) != members) ||
          !seen.insert(node.numbers.id).second)
        continue;
      members = table_entries(node);
      tables.push_back({node.numbers.id, width, node.span});
      width += node.span;
    }
    if (tables.empty())
      throw ArgumentError(
          "the model has no weights that an input \"member\" picks; pass one from lamina::population");
  }

  std::vector<Table> tables;
  std::size_t members = 0;
  std::size_t width = 0;
};

}  // namespace lamina::detail
