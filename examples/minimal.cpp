// The smallest lamina program: g++ -std=c++20 -I include examples/minimal.cpp -lOpenCL
#include <lamina/lamina.hpp>

#include <cstdio>

int main() {
  // Exclusive or, as two layers. Weights are row-major, [outputs][inputs].
  lamina::Model model{2};
  model.dense(2, {1, 1, 1, 1}, {0, -1}, lamina::Activation::relu).dense(1, {1, -2}, {});

  const lamina::Context context;  // The best device: a GPU before a CPU.
  lamina::Network<float> net{context, model};
  for (const float y : net.run({0, 0, 0, 1, 1, 0, 1, 1})) std::printf("%g\n", y);  // Four rows: 0 1 1 0.
}
