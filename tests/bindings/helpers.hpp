#pragma once

#include <lamina/lamina.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/real_models.hpp"

#define REQUIRE_OK(call)               \
  do {                                 \
    const lamina_status code = (call); \
    INFO(lamina_last_message());       \
    REQUIRE(code == LAMINA_OK);        \
  } while (false)

#define CHECK_STATUS(call, status, text)                                         \
  do {                                                                           \
    CHECK((call) == (status));                                                   \
    CHECK_THAT(lamina_last_message(), Catch::Matchers::ContainsSubstring(text)); \
  } while (false)

namespace lamina::test {

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

inline Owned<lamina_context> c_context() {
  lamina_context* context = nullptr;
  REQUIRE_OK(lamina_context_create(nullptr, &context));
  return {context, lamina_context_destroy};
}

inline Owned<lamina_model> c_model(const std::filesystem::path& file,
                                   const lamina_load_options* options = nullptr) {
  lamina_model* model = nullptr;
  REQUIRE_OK(lamina_model_load(file.string().c_str(), options, &model));
  return {model, lamina_model_destroy};
}

inline Owned<lamina_model> c_model(const Model& source, const lamina_load_options* options = nullptr) {
  const TempDir folder;
  save_onnx(source, folder / "model.onnx");
  return c_model(folder / "model.onnx", options);
}

inline Owned<lamina_network> c_network(const Owned<lamina_context>& context, const Owned<lamina_model>& model,
                                       const lamina_network_options* options = nullptr) {
  lamina_network* network = nullptr;
  REQUIRE_OK(lamina_network_create(context.get(), model.get(), options, &network));
  return {network, lamina_network_destroy};
}

/// (a, b, c) to (a + 2b + 3c + 0.5, a - c).
inline Model linear_model() {
  Model model{3};
  model.dense(2, {1, 2, 3, 1, 0, -1}, {0.5, 0});
  return model;
}

/// "price" is "amount" times 10 or 20, by "size"; "dearer" says which column of it is the greater.
inline Model model_with_names() {
  Model model;
  const Value amount = model.input("amount", 2);
  const Value size = model.input("size", 1, ElementType::int64);
  const Value price = model.apply(Function::multiply, {amount, model.lookup(size, {10, 20}, 1)});
  model.output("price", price);
  model.output({"dearer", 0, ElementType::int64, {"first", "the second"}},
               model.reduce(Reduction::argmax, price));
  return model;
}

/// Between them: a bool input, several outputs, text labels, double, half and external data.
inline std::vector<RealModel> varied_real_models() {
  const std::string wanted =
      " policy_mask_bool sklearn_minmax_pca_string_labels sklearn_regressor_float64"
      " half_mlp robot_unitree_g1_mjlab_extdata ";
  std::vector<RealModel> models = real_models();
  std::erase_if(models,
                [&](const RealModel& model) { return !detail::contains(wanted, ' ' + model.name + ' '); });
  CHECK(models.size() == (model_dir() ? 5U : 0U));
  return models;
}

}  // namespace lamina::test
