// An array expression as OpenCL text.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/array/formula.hpp>
#include <lamina/emit/functions.hpp>

namespace lamina::detail {

/// The OpenCL type that holds `type` in memory. Half is held as its bits.
constexpr std::string_view stored_name(ElementType type) {
  return opencl_name(type == ElementType::float16 ? ElementType::uint16 : type);
}

/// The text that converts `lanes` values as convert_element does.
inline std::string converted(const std::string& value, ElementType from, ElementType to, std::size_t lanes) {
  using enum ElementType;
  if (from == to) return value;
  const std::string count = lanes == 1 ? "" : cat(lanes);
  if (from == float16) return converted(cat("from_half", count, '(', value, ')'), float32, to, lanes);
  if (to == float16) return cat("to_half", count, '(', converted(value, from, float32, lanes), ')');
  if (is_real(to) || !is_real(from)) return cat("convert_", stored_name(to), count, '(', value, ')');
  return cat("convert_", stored_name(to), count, "_sat(isnan(", value, ") ? (", stored_name(from), count,
             ")(0) : ", value, ')');
}

/// How a kernel reads its operands; see kernels/array/packs.cl.
struct Packing {
  std::size_t lanes = 1;
  bool aligned = false;
  /// Call the vector forms of functions, rather than the scalar ones lane by lane.
  bool vector_functions = false;

  /// Those of kernels/array/operands.cl, for a kernel that stores `result`.
  [[nodiscard]] std::string parameters(ElementType result) const {
    return define("LANES", lanes) + define("ALIGNED", aligned) + define("RESULT", stored_name(result));
  }
};

/// Writes generated/expression.cl: see kernels/array/operands.cl.
class FormulaWriter {
 public:
  FormulaWriter(const Formula& formula, Packing packing) : formula_(&formula), packing_(packing) {}

  /// `expression` returns `type`; `result` is the type that the kernel stores.
  std::string text(ElementType type, ElementType result) && {
    for (const Term& term : formula_->terms()) stack_.push_back(compute(term));
    const std::string value = as(type, stack_.back());
    return cat(functions_.definitions({}), operands(result), "\nINLINE PACK(", stored_name(type),
               ") expression(const Packs* in) {\n", body_, "  return ", value, ";\n}\n");
  }

 private:
  struct Variable {
    std::string name;
    ElementType type;
  };

  Variable compute(const Term& term) {
    if (term.role == Term::Role::array) return {cat("in->a", formula_->index_of(term.array)), term.type};
    if (term.role == Term::Role::function) return apply(term);
    if (term.role == Term::Role::conversion) return declare(term.type, as(term.type, pop()));
    scalars_.push_back({cat('s', scalars_.size()), term.type});
    return {"in->" + scalars_.back().name, term.type};
  }

  Variable apply(const Term& term) {
    std::vector<std::string> operands(entry_of(term.function).arity);
    for (std::size_t i = operands.size(); i-- > 0;)
      operands[i] = declare(term.type, as(term.type, pop())).name;
    ComputeType type{is_real(term.type) ? Kind::real : Kind::integer, term.type == ElementType::float64};
    type.is_unsigned = term.type == ElementType::uint64;
    const ElementType result =
        result_kind(term.function, type.kind) == type.kind ? term.type : ElementType::int64;
    if (packing_.lanes == 1 ||
        (packing_.vector_functions && type.kind == Kind::real && has_vector_form(term.function))) {
      type.lanes = packing_.lanes;
      return declare(result, functions_.call(term.function, type, operands));
    }
    std::vector<std::string> lanes;
    for (const char lane : std::string_view{"0123456789abcdef", packing_.lanes}) {
      std::vector<std::string> parts = operands;
      for (std::string& part : parts) part += cat(".s", lane);
      lanes.push_back(functions_.call(term.function, type, parts));
    }
    return declare(result, cat("(PACK(", stored_name(result), "))(", join(lanes), ')'));
  }

  [[nodiscard]] std::string operands(ElementType result) const {
    std::set<std::string_view> stored_types{stored_name(result)};
    std::string parameters;
    std::string arguments;
    std::string fields;
    std::string loads;
    const auto add_field = [&](std::string_view type, const std::string& name, const std::string& pack) {
      fields += cat("  PACK(", type, ") ", name, ";\n");
      loads += cat("  in->", name, " = (PACK(", type, "))(", pack, ");\n");
    };
    for (const ArrayRef* array : formula_->arrays()) {
      const std::string_view type = *stored_types.insert(stored_name(array->view.type)).first;
      const std::string name = cat('a', formula_->index_of(*array));
      const std::string row = cat(name, " + row_start(", name, "_place, row)");
      parameters += cat("global const ", type, "* ", name, ", ulong2 ", name, "_place, ");
      arguments += cat(name, ", ", name, "_place, ");
      // An array that repeats has one column, which serves them all.
      add_field(type, name,
                formula_->repeats(*array) ? cat("*(", row, ')')
                                          : cat("load_", type, '(', row, " + column, count)"));
    }
    for (const Variable& scalar : scalars_) {
      parameters += cat(stored_name(scalar.type), ' ', scalar.name, ", ");
      arguments += cat(scalar.name, ", ");
      add_field(stored_name(scalar.type), scalar.name, scalar.name);
    }
    std::string text = define("OPERAND_PARAMETERS", parameters) + define("OPERAND_ARGUMENTS", arguments);
    for (const std::string_view type : stored_types) text += cat("DEFINE_ACCESS(", type, ")\n");
    return cat(text, "\ntypedef struct {\n", fields, "} Packs;\n\n",
               "INLINE void load_packs(OPERAND_PARAMETERS ulong row, ulong column, int count, Packs* in) {\n",
               loads, "}\n");
  }

  [[nodiscard]] std::string as(ElementType type, const Variable& variable) const {
    return converted(variable.name, variable.type, type, packing_.lanes);
  }

  Variable pop() {
    Variable top = std::move(stack_.back());
    stack_.pop_back();
    return top;
  }

  Variable declare(ElementType type, const std::string& value) {
    std::string name = cat('t', variable_count_++);
    body_ += cat("  const PACK(", stored_name(type), ") ", name, " = ", value, ";\n");
    return {std::move(name), type};
  }

  const Formula* formula_;
  Packing packing_;
  FunctionSet functions_;
  std::vector<Variable> stack_;
  std::string body_;
  std::vector<Variable> scalars_;
  std::size_t variable_count_ = 0;
};

}  // namespace lamina::detail
