#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/function_table.hpp>
#include <lamina/model/matmul.hpp>
#include <lamina/model/numbers.hpp>
#include <lamina/model/product.hpp>
#include <lamina/model/scan/scan.hpp>

namespace lamina::detail {

/// A node's index in its graph. Operands come before their users.
using ValueId = std::size_t;

/// An index into a graph's table of parameters.
using ParameterId = std::size_t;

/// A node's weights, bias, constant or table. A Graph sets `id`, which is equal where nodes share the
/// numbers.
struct Parameter : Numbers {
  static constexpr ParameterId none = SIZE_MAX;

  Parameter() = default;
  Parameter(Numbers numbers) : Numbers(std::move(numbers)) {}  // NOLINT(google-explicit-constructor)

  ParameterId id = none;
};

/// The few operations to which everything is lowered. Each works on one row at a time.
enum class Operation : std::uint8_t {
  input,
  constant,  ///< `numbers`, the same in every row.
  dense,     ///< The `product` of the weights `numbers` and the operand, plus `bias` unless that is empty.
  map,       ///< `function` of each column. An operand of width 1 serves every column.
  select,  ///< The operand's `columns`, in that order; they may repeat. A Schedule may add them as `numbers`.
  concat,  ///< The operands side by side.
  lookup,  ///< For each integer of the operand, that entry of `numbers`; entries are `span` wide.
  gather,  ///< For each integer of the second operand, that column of the first, in runs of `span`.
  rank,    ///< Each column's place in its run of `span`: NaN, then the largest; of equals, the first.
  matmul,  ///< The product `matmul` of the two operands.
  scan,    ///< The recurrence `scan`, on `numbers` and `bias`. `product` is all its matrices as one.
  reduce,  ///< `reduction` of each `span` consecutive columns.
  softmax,     ///< Over each `span` consecutive columns; its logarithm if `logarithm`.
  layer_norm,  ///< Over each `span` consecutive columns, without scale or shift; RMS norm unless `centered`.
};

/// One value of `rows × width`, and how it is computed. An operation reads only the fields it names above.
struct Node {  // NOLINT(clang-analyzer-optin.performance.Padding): the order is for readers
  Operation operation = Operation::input;
  std::vector<ValueId> operands = {};
  std::size_t width = 0;
  Kind kind = Kind::real;

  Parameter numbers = {};
  Parameter bias = {};
  Product product = {};
  MatMul matmul = {};
  Function function = Function::identity;
  std::vector<std::uint32_t> columns = {};
  std::size_t span = 0;
  Reduction reduction = Reduction::sum;
  bool logarithm = false;
  bool centered = false;
  double epsilon = 0;

  Scan scan = {};

  /// Stored in float where the network stores half: see model/wide_values.hpp.
  bool wide = false;
  /// A step function depends on it, so its last bit counts: see model/exact_values.hpp.
  bool exact = false;
};

inline constexpr std::array node_parameters{&Node::numbers, &Node::bias};

inline Kind kind_of(ElementType type) { return is_real(type) ? Kind::real : Kind::integer; }

/// For a port whose type nobody has chosen.
inline ElementType port_type(Kind kind) {
  return kind == Kind::real ? ElementType::float32 : ElementType::int64;
}

inline bool is_map(const Node& node, Function function) {
  return node.operation == Operation::map && node.function == function;
}

/// Whether the node is one matrix times the whole row: all that code which does not read `product` may take.
inline bool is_plain_dense(const Node& node) {
  return node.operation == Operation::dense && node.product.is_plain();
}

/// Whether the node's `numbers` are matrices, which lie on the device in the network's own type.
inline bool has_matrices(const Node& node) {
  return node.operation == Operation::dense || node.operation == Operation::scan;
}

/// Whether the node sums products, from operands in the network's own type.
inline bool multiplies_matrices(const Node& node) {
  return has_matrices(node) || node.operation == Operation::matmul;
}

/// Whether the node only moves its operands' numbers.
inline bool is_rearrangement(const Node& node) {
  return node.operation == Operation::select || node.operation == Operation::concat;
}

/// The type that the node rounds its operand to, if that is all it does.
inline std::optional<ElementType> rounding_of(const Node& node) {
  if (is_map(node, Function::round_to_half)) return ElementType::float16;
  if (is_map(node, Function::round_to_float)) return ElementType::float32;
  return std::nullopt;
}

/// The number that `node` holds, if it is a real constant of width 1.
inline std::optional<double> scalar_of(const Node& node) {
  if (node.operation != Operation::constant || node.kind != Kind::real || node.width != 1)
    return std::nullopt;
  return node.numbers[0];
}

/// A look-up takes indices from -entries to entries - 1; a negative one counts from the end.
inline std::size_t table_entries(const Node& lookup) { return lookup.numbers.size() / lookup.span; }

}  // namespace lamina::detail
