// The smallest user of the library. Exits with 0 if the answer is right.
#include <lamina/lamina.hpp>

#include <vector>

int main() {
  lamina::Model model{2};
  model.dense(1, {2.0f, 3.0f}, {1.0f}, lamina::Activation::relu);
  lamina::Context context;
  lamina::Network<float> network{context, model};
  return network.run(std::vector{1.0f, 10.0f}) == std::vector{33.0f} ? 0 : 1;
}
