// exp of a vector and of a matrix, 200,000 times: the kernel is built once, and no call allocates.
#include <chrono>
#include <iostream>
#include <vector>

#include <lamina/lamina.hpp>

namespace {

template <class T>
void repeat_exp(const lamina::Context& context, const char* name, lamina::Shape shape) {
  const lamina::Array<T> x{context, std::vector<T>(shape.rows * shape.width, 1), shape.width};
  lamina::Array<T> y = exp(x);

  constexpr int calls = 200'000;
  const auto start = std::chrono::steady_clock::now();
  for (int call = 1; call <= calls; ++call) {
    y = exp(x);
    // Calls only enqueue, and some drivers let a queue grow without limit.
    if (call % 1000 == 0) context.finish();
  }
  const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
  std::cout << name << ": exp(1) = " << y.to_vector().back() << ", " << spent.count() / calls
            << " us a call\n";
}

}  // namespace

int main() {
  const lamina::Context context;
  std::cout << context.device().name << '\n';
  repeat_exp<float>(context, "1000 floats", {1000, 1});
  repeat_exp<float>(context, "100 x 100 floats", {100, 100});
  if (!context.device().has_double) return 0;
  repeat_exp<double>(context, "1000 doubles", {1000, 1});
  repeat_exp<double>(context, "100 x 100 doubles", {100, 100});
}
