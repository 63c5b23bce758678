// The scalar function table as OpenCL text.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/emit/assemble.hpp>
#include <lamina/emit/text.hpp>
#include <lamina/model/function_table.hpp>

namespace lamina::detail {

/// A type that OpenCL computes in: float, double or long, as a scalar or, for reals, a vector.
struct ComputeType {
  Kind kind = Kind::real;
  bool is_double = false;
  std::size_t lanes = 1;
  /// Only arrays have unsigned integers.
  bool is_unsigned = false;

  [[nodiscard]] std::string scalar_name() const {
    if (kind == Kind::integer) return is_unsigned ? "ulong" : "long";
    return is_double ? "double" : "float";
  }
  [[nodiscard]] std::string name() const { return lanes == 1 ? scalar_name() : cat(scalar_name(), lanes); }
  [[nodiscard]] ComputeType with(Kind other) const { return {other, is_double, lanes, is_unsigned}; }
};

/// What the functions may use beyond accurate, portable OpenCL C.
struct MathMode {
  /// No more digits than a half holds.
  bool coarse = false;
  /// The driver's native functions, whose accuracy is unknown.
  bool native = false;
  bool nvidia_ptx = false;
};

/// Whether `function` has a vector form. Integers differ in size from floats, so they stay scalar.
constexpr bool has_vector_form(Function function) {
  const FunctionEntry& entry = entry_of(function);
  return entry.on_reals.host != nullptr && entry.result == ResultKind::same && function != Function::where;
}

/// Writes calls to scalar functions, and afterwards the definitions of those that were called.
class FunctionSet {
 public:
  /// `type` is that of the operands; `where` takes an integer first. `exact` is as in Node.
  std::string call(Function function, ComputeType type, const std::vector<std::string>& operands,
                   bool exact = false) {
    const FunctionEntry& entry = entry_of(function);
    exact = exact && type.kind == Kind::real && !entry.on_reals.exact_opencl.empty();
    const std::string_view plain = type.kind == Kind::real ? entry.on_reals.opencl : entry.on_integers.opencl;
    const std::string_view body = exact ? entry.on_reals.exact_opencl : plain;
    const Kind result = result_kind(function, type.kind);
    const std::string result_type = type.with(result).name();
    const std::string name = cat("lamina_apply_", exact ? "exact_" : "", entry.name, '_', type.name(),
                                 result == type.kind ? "" : "_" + result_type);
    std::vector<std::string> parameters;
    parameters.reserve(entry.arity);
    for (std::size_t i = 0; i < entry.arity; ++i) parameters.push_back(cat(type.name(), ' ', "xyz"[i]));
    Used& used = by_type_[type.name()];
    used.type = type;
    used.definitions[name] =
        cat("static inline ", result_type, ' ', name, '(', join(parameters), ") { return ", body, "; }\n");
    return cat(name, '(', join(operands), ')');
  }

  /// Needs nothing before it, and leaves no macro behind.
  [[nodiscard]] std::string definitions(MathMode mode) const {
    std::string text =
        define("COARSE", mode.coarse) + define("NATIVE", mode.native) + define("NVIDIA_PTX", mode.nvidia_ptx);
    for (const auto& [type_name, used] : by_type_) {
      const bool real = used.type.kind == Kind::real;
      if (real) text += open_math(used.type);
      for (const auto& [name, definition] : used.definitions) text += definition;
      if (real) text += "#undef T\n#undef T_SCALAR\n#undef T_BITS\n#undef T_LANES\n#undef C\n#undef F\n";
    }
    return text + "#undef COARSE\n#undef NATIVE\n#undef NVIDIA_PTX\n";
  }

 private:
  struct Used {
    ComputeType type;
    std::map<std::string, std::string> definitions;
  };

  static std::string open_math(ComputeType type) {
    return cat(define("T", type.name()), define("T_SCALAR", type.scalar_name()),
               define("T_BITS", type.is_double ? 64 : 32), define("T_LANES", type.lanes),
               define("C(value)", type.is_double ? "((T)(value))" : "((T)(value##f))"),
               define("F(name)", cat("lamina_##name##_", type.name())), include("common/math.cl"));
  }

  std::map<std::string, Used> by_type_;
};

}  // namespace lamina::detail
