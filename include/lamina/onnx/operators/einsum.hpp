// Einsum, as transpositions and one product for each operand after the first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/product.hpp>

namespace lamina::detail::onnx {

/// A letter for each axis of an operand or of the result. The axes of an ellipsis count down to 1.
using Subscripts = std::string;

inline constexpr std::string_view ellipsis = "...";

inline Subscripts spelled_out(std::string_view term, std::size_t rank) {
  Subscripts letters{term};
  if (const std::size_t dots = term.find(ellipsis); dots != std::string_view::npos) {
    letters.erase(dots, ellipsis.size());
    for (char axis = 1; letters.size() < rank; ++axis) letters.insert(dots, 1, axis);
  }
  if (letters.size() == rank && !contains(letters, ".")) return letters;
  throw ModelError(cat("its subscripts ", in_quotes(term), " do not fit ", rank, " axes"));
}

inline bool is_of_ellipsis(char letter) { return letter > 0 && letter <= static_cast<char>(max_rank); }

struct Equation {
  std::vector<Subscripts> operands;
  Subscripts result;
  /// Those of the result, and then those that are summed over.
  Subscripts all;
};

inline Equation parse_equation(std::string text, const Tensors& operands) {
  std::erase(text, ' ');
  const std::size_t arrow = smaller(text.find("->"), text.size());
  Equation equation;
  Subscripts used;
  std::size_t first = 0;
  for (const Tensor& operand : operands) {
    const std::size_t end = smaller(text.find(',', first), arrow);
    if (first > arrow || (end == arrow) != (&operand == &operands.back()))
      throw ModelError(cat("its equation ", in_quotes(text), " does not fit ", operands.size(), " inputs"));
    used += equation.operands.emplace_back(spelled_out(text.substr(first, end - first), operand.rank()));
    first = end + 1;
  }
  Subscripts distinct = used;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  // Without an arrow, the result has the letters that occur once, in the order of the alphabet.
  std::string result{ellipsis};
  for (const char letter : distinct) {
    if (!is_of_ellipsis(letter) && used.find(letter) == used.rfind(letter)) result += letter;
  }
  if (arrow != text.size()) result = text.substr(arrow + 2);
  const auto hidden =
      static_cast<std::size_t>(std::count_if(distinct.begin(), distinct.end(), is_of_ellipsis));
  equation.result = spelled_out(
      result, contains(result, ellipsis) ? result.size() - ellipsis.size() + hidden : result.size());
  std::erase_if(distinct, [&](char letter) { return equation.result.find(letter) != Subscripts::npos; });
  equation.all = equation.result + distinct;
  const auto is_known = [&](char letter) {
    return used.find(letter) != Subscripts::npos && equation.all.find(letter) == equation.all.rfind(letter);
  };
  if (std::all_of(equation.all.begin(), equation.all.end(), is_known)) return equation;
  throw ModelError(cat("the result of its equation ", in_quotes(text), " has a new or repeated letter"));
}

/// `x` with an axis for each of `all`. A letter that it has twice gives its diagonal.
inline Tensor aligned(const Tensor& x, const Subscripts& own, const Subscripts& all) {
  Layout layout{Shape(all.size(), 1), {}, x.batch_passes};
  Indices strides(all.size());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    const std::size_t place = all.find(own[axis]);
    if (const std::size_t twin = own.find(own[axis]); twin != axis) {
      for (const std::size_t either : {twin, axis}) free_axis(x, either, "takes a diagonal across");
      if (x.shape[twin] != x.shape[axis]) throw ModelError(cat(shape_text(x), " has no diagonal"));
    }
    if (x.batch_axis == axis) layout.batch_axis = place;
    layout.shape[place] = x.shape[axis];
    strides[place] += product(x.shape, axis + 1);
  }
  return restride(x, layout, strides);
}

inline Tensors lower_einsum(Call& call) {
  const Tensors operands = call.inputs();
  const Equation equation = parse_equation(std::string{call.text("equation", "")}, operands);
  const Indices summed = counting(equation.result.size(), equation.all.size());
  Tensor x = aligned(operands[0], equation.operands[0], equation.all);
  if (operands.size() == 1 && !summed.empty()) x = reduce(Reduction::sum, x, summed);
  // A letter is summed over with the last operand that has it.
  Indices last_use(equation.all.size(), 1);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    for (const char letter : equation.operands[i]) last_use[equation.all.find(letter)] = i;
  }
  for (std::size_t i = 1; i < operands.size(); ++i) {
    Indices axes = summed;
    std::erase_if(axes, [&](std::size_t axis) { return last_use[axis] != i; });
    const Tensor next = aligned(operands[i], equation.operands[i], equation.all);
    x = axes.empty() ? x * next : contract({x, next}, axes);
  }
  return {x.with_layout(splice(x, equation.result.size(), x.rank(), {}))};
}

}  // namespace lamina::detail::onnx
