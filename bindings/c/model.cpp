#include <cstddef>
#include <filesystem>

#include <lamina/input_gradient.hpp>
#include <lamina/onnx.hpp>

#include "handles.hpp"

namespace lamina::c {
namespace {

OnnxOptions onnx_options(const lamina_load_options* given) {
  OnnxOptions options;
  if (given == nullptr) return options;
  for (const char* name : list(given->outputs, given->output_count, "options->outputs"))
    options.outputs.emplace_back(required(name, "options->outputs[i]"));
  for (const lamina_shape& shape : list(given->shapes, given->shape_count, "options->shapes")) {
    const auto lengths = list(shape.lengths, shape.rank, "options->shapes[i].lengths");
    options.shapes[required(shape.input, "options->shapes[i].input")].assign(lengths.begin(), lengths.end());
  }
  return options;
}

}  // namespace
}  // namespace lamina::c

using namespace lamina::c;

lamina_status lamina_model_load(const char* path, const lamina_load_options* options, lamina_model** model) {
  return create(model, "model", [&] {
    return lamina_model{
        lamina::load_onnx(std::filesystem::path{required(path, "path")}, onnx_options(options))};
  });
}

lamina_status lamina_model_load_bytes(const void* bytes, size_t size, const lamina_load_options* options,
                                      lamina_model** model) {
  return create(model, "model", [&] {
    return lamina_model{
        lamina::load_onnx(list(static_cast<const std::byte*>(bytes), size, "bytes"), onnx_options(options))};
  });
}

lamina_status lamina_model_input_gradient(const lamina_model* model, int of_sum, lamina_model** gradient) {
  return create(gradient, "gradient", [&] {
    return lamina_model{lamina::input_gradient(required(model, "model")->model, {.of_sum = of_sum != 0})};
  });
}

void lamina_model_destroy(lamina_model* model) { delete model; }
