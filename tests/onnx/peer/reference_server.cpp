// Gives the Python checks in this folder lamina's answers, on the CPU. It reads one request a line:
//   load PATH            prints "input WIDTH NAME" and "output WIDTH NAME" for each port
//   run NUMBERS...       one row of all the inputs; prints a line of numbers or labels for each output
//   precision            prints the model's
//   simplify             replaces the model by its simplified form
//   save PATH            writes the model
//   sample INDEX         takes one of the test suite's sample models, and prints its ports
// Each reply ends with "ok", or with "refused" and the reason.
#include <lamina/model/simplify.hpp>
#include <lamina/onnx.hpp>
#include <lamina/reference.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "support/sample_models.hpp"

namespace {

void print_ports(const lamina::Model& model) {
  for (const auto& port : model.inputs()) std::cout << "input " << port.width << ' ' << port.name << '\n';
  for (const auto& port : model.outputs()) std::cout << "output " << port.width << ' ' << port.name << '\n';
}

void run_row(const lamina::Model& model, const std::string& numbers) {
  std::istringstream words{numbers};
  std::vector<std::vector<double>> tensors;
  tensors.reserve(model.inputs().size() + model.outputs().size());
  std::vector<lamina::Input> inputs;
  std::vector<lamina::Output> outputs;
  for (const auto& port : model.inputs()) {
    std::string word;
    for (double& x : tensors.emplace_back(port.width))
      x = words >> word ? std::strtod(word.c_str(), nullptr) : 0;
    inputs.emplace_back(port.name, tensors.back());
  }
  for (const auto& port : model.outputs()) outputs.emplace_back(port.name, tensors.emplace_back(port.width));
  lamina::reference(model, inputs, outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& labels = model.outputs()[i].labels;
    for (const double y : tensors[inputs.size() + i]) {
      std::cout << (labels.empty() ? lamina::detail::cat(y) : labels.at(static_cast<std::size_t>(y))) << '\t';
    }
    std::cout << '\n';
  }
}

lamina::Model sample(std::size_t index) {
  const std::vector<lamina::Model> models = lamina::test::sample_models();
  if (index >= models.size()) throw lamina::ArgumentError("there are no more samples");
  return models[index];
}

void serve(lamina::Model& model, const std::string& command, const std::string& argument) {
  if (command == "load") model = lamina::load_onnx(argument);
  if (command == "sample") model = sample(std::stoul(argument));
  if (command == "save") lamina::save_onnx(model, argument);
  if (command == "load" || command == "sample") print_ports(model);
  if (command == "precision") std::cout << name_of(model.precision()) << '\n';
  if (command == "run") run_row(model, argument);
  if (command == "simplify")
    model = {lamina::detail::simplify(model.graph(), model.precision()), model.precision()};
}

}  // namespace

int main() {
  lamina::Model model;
  for (std::string command, argument; std::cin >> command && std::getline(std::cin, argument);) {
    try {
      serve(model, command, argument.empty() ? "" : argument.substr(1));
      std::cout << "ok" << std::endl;
    } catch (const lamina::Error& error) {
      std::string reason = error.what();
      std::replace(reason.begin(), reason.end(), '\n', ' ');
      std::cout << "refused " << reason << std::endl;
    }
  }
}
