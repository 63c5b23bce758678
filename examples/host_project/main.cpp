// Runs one row of ones through the ONNX file named on the command line, or through a small built-in model.
#include <lamina/onnx.hpp>

#include <iostream>
#include <vector>

namespace {

lamina::Model sum_and_difference() {
  lamina::Model model{2};
  model.dense(2, {1.0f, 1.0f, 1.0f, -1.0f}, {0.5f, 0.25f}, lamina::Activation::relu);
  return model;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const lamina::Model model = argc > 1 ? lamina::load_onnx(argv[1]) : sum_and_difference();
    lamina::Context context;
    lamina::Network<float> network{context, model};
    const std::vector<float> row(network.input_width(), 1.0f);
    for (const float value : network.run(row)) std::cout << value << '\n';
    return 0;
  } catch (const lamina::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
