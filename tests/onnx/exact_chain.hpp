#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "onnx/typed_files.hpp"

namespace lamina::test {

/// A random file of mixed types and step functions, the same for a seed on every platform. Every value in it
/// is a whole number that its own type holds, so there is one right answer, to the last bit.
class ExactChain {
 public:
  ExactChain(unsigned seed, std::size_t operations, ElementType widest)
      : random_(seed), widest_(widest), type_(any_type()), chain_(type_, 2) {
    for (double& value : inputs_) value = below(41) - 20;
    answers_ = inputs_;
    for (std::size_t i = 0; i < operations; ++i) add_operation();
  }

  [[nodiscard]] Model model() const { return chain_.load(); }
  [[nodiscard]] const std::vector<double>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<double>& answers() const { return answers_; }

 private:
  int below(unsigned limit) { return static_cast<int>(random_() % limit); }
  ElementType any_type() {
    constexpr std::array reals{ElementType::float16, ElementType::float32, ElementType::float64};
    return (std::min)(reals[random_() % reals.size()], widest_);
  }

  template <class Change>
  void change_answers(const Change& change) {
    std::transform(answers_.begin(), answers_.end(), answers_.begin(), change);
  }

  /// Goes through numbers that no narrower type holds.
  void offset_and_back() {
    const double offset = type_ == ElementType::float16   ? 0x1p10
                          : type_ == ElementType::float32 ? 0x1p17
                                                          : 0x1p40;
    chain_.with("Add", type_, {offset});
    if (below(2) == 0) chain_.product(type_);
    if (below(2) == 0) chain_.with("Max", type_, {0}).then("Round");
    chain_.with("Sub", type_, {offset});
  }

  /// A product and a quotient that cancel, before a step.
  void multiply_divide_and_step() {
    const double left = 3 + below(60);
    const double right = 3 + below(60);
    chain_.with("MatMul", type_, {left, 0, 0, right}).with("Div", type_, {left, right});
    const int step = below(3);
    if (step == 0) {
      chain_.cast(ElementType::int32).cast(type_);
    } else {
      chain_.then(step == 1 ? "Floor" : "Ceil");
    }
  }

  void add_operation() {
    switch (below(5)) {
      case 0:
        chain_.cast(type_ = any_type());
        return;
      case 1:
        return offset_and_back();
      case 2:
        chain_.with("Mul", type_, {-2}).with("Div", type_, {3}).then("Floor");
        return change_answers([](double x) { return std::floor(-2 * x / 3); });
      default:
        multiply_divide_and_step();
    }
  }

  std::mt19937 random_;
  ElementType widest_;
  ElementType type_;
  TypedChain chain_;
  std::vector<double> inputs_ = std::vector<double>(64);
  std::vector<double> answers_;
};

}  // namespace lamina::test
