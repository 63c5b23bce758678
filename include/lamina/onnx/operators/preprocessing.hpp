// The operators of the domain ai.onnx.ml that scikit-learn puts around a network.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <lamina/onnx/operators/indexing.hpp>
#include <lamina/onnx/operators/normalization.hpp>

namespace lamina::detail::onnx {

inline Tensors lower_scaler(Call& call) {
  Tensor x = cast(call[0], ElementType::float32);
  const Numbers offset = call.reals("offset");
  const Numbers scale = call.reals("scale");
  if (!offset.empty()) x = x - constant(call.workspace(), offset);
  if (!scale.empty()) x = x * constant(call.workspace(), scale);
  return {x};
}

inline Tensors lower_normalizer(Call& call) {
  const Tensor x = cast(call[0], ElementType::float32);
  const Indices axes{x.axis(-1)};
  const std::string_view norm = call.text("norm", "MAX");
  if (norm == "MAX") return {divide_by_norm(x, reduce(Reduction::maximum, x, axes))};
  if (norm == "L1") return {divide_by_norm(x, l1_norm(x, axes))};
  if (norm == "L2") return {divide_by_norm(x, l2_norm(x, axes))};
  throw ModelError(cat("its norm is ", in_quotes(norm), " and should be MAX, L1 or L2"));
}

inline Tensors lower_binarizer(Call& call) {
  const Tensor x = as_real(call[0]);
  return {cast(map(Function::less, {scalar_like(x, call.real("threshold", 0)), x}), call[0].type)};
}

inline Tensors lower_imputer(Call& call) {
  const Tensor& x = call[0];
  const double missing_real = call.real("replaced_value_float", 0);
  const Tensor missing_integer =
      constant(call.workspace(), Integers{call.integer("replaced_value_int64", 0)});
  const Tensor reals = constant(call.workspace(), call.reals("imputed_value_floats"));
  const Tensor integers = constant(call.workspace(), call.integers("imputed_value_int64s"));
  if (!is_real(x.type)) return {where(map(Function::equal, {x, missing_integer}), integers, x)};
  const Tensor missing =
      std::isnan(missing_real) ? map(Function::is_nan, {x}) : map(Function::equal, x, missing_real);
  return {where(missing, reals, x)};
}

inline Tensors lower_one_hot_encoder(Call& call) {
  if (!call.texts("cats_strings").empty()) throw Unsupported("its categories are text; number them first");
  const Tensor x = cast(call[0], ElementType::int64);
  const Tensor categories = constant(call.workspace(), call.integers("cats_int64s"));
  const Tensor hot = map(Function::equal, {unsqueeze(x, x.rank()), categories});
  if (call.flag("zeros", true)) return {cast(hot, ElementType::float32)};
  // An unknown category has to fail. It becomes an index outside a table, which every way to run reports.
  const Tensor known = reduce(Reduction::maximum, hot, {x.rank()});
  const Tensor index = where(known, scalar_like(x, 0), scalar_like(x, 1));
  return {cast(hot, ElementType::float32) * gather(constant(call.workspace(), {1.0}), 0, index)};
}

inline Tensors lower_array_feature_extractor(Call& call) {
  const Tensor x = call[0].rank() == 1 ? unsqueeze(call[0], 0) : call[0];
  return {gather(x, x.axis(-1), reshape(call[1], {-1}))};
}

/// The probabilities stay a matrix, with its columns in the order of the classes.
inline Tensors lower_zip_map(Call& call) {
  const std::size_t classes =
      call.integers("classlabels_int64s").size() + call.texts("classlabels_strings").size();
  const Tensor& x = call[0];
  if (x.shape[x.axis(-1)] != classes)
    throw ModelError(cat("it has ", classes, " classes for ", shape_text(x)));
  return {x};
}

inline constexpr auto preprocessing_operators = std::to_array<Operator>({
    {"ArrayFeatureExtractor", lower_array_feature_extractor},
    {"Binarizer", lower_binarizer},
    {"Imputer", lower_imputer},
    {"Normalizer", lower_normalizer},
    {"OneHotEncoder", lower_one_hot_encoder},
    {"Scaler", lower_scaler},
    {"ZipMap", lower_zip_map},
});

}  // namespace lamina::detail::onnx
