// The operators of the domain ai.onnx.ml that scikit-learn puts around a network.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include <lamina/onnx/operators/normalization.hpp>
#include <lamina/onnx/operators/search.hpp>

namespace lamina::detail::onnx {

/// These operators give floats, but compute with doubles if they get them.
inline Tensor at_least_float(const Tensor& x) { return cast(x, (std::max)(x.type, ElementType::float32)); }

inline Tensors lower_scaler(Call& call) {
  Tensor x = at_least_float(call[0]);
  const Numbers offset = call.reals("offset");
  const Numbers scale = call.reals("scale");
  if (!offset.empty()) x = x - constant(call.workspace(), offset);
  if (!scale.empty()) x = x * constant(call.workspace(), scale);
  return {cast(x, ElementType::float32)};
}

inline Tensor named_norm(const Tensor& x, std::string_view name) {
  const Indices axes{x.axis(-1)};
  if (name == "MAX") return reduce(Reduction::maximum, x, axes);
  if (name == "L1") return l1_norm(x, axes);
  if (name == "L2") return l2_norm(x, axes);
  throw ModelError(cat("its norm is ", in_quotes(name), " and should be MAX, L1 or L2"));
}

inline Tensors lower_normalizer(Call& call) {
  const Tensor x = at_least_float(call[0]);
  return {cast(divide_by_norm(x, named_norm(x, call.text("norm", "MAX"))), ElementType::float32)};
}

inline Tensors lower_binarizer(Call& call) {
  const Tensor& x = call[0];
  const double threshold = call.real("threshold", 0);
  // An integer is above a threshold if it is above its floor.
  const Tensor bound = is_real(x.type) ? scalar_like(x, threshold)
                                       : scalar_like(x.with_type(ElementType::int64), std::floor(threshold));
  return {cast(map(Function::less, {bound, x}), x.type)};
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

/// For each of `texts`, its index among the labels of `x`. One that `x` never holds gets an index beyond
/// them.
inline Integers label_indices(const Tensor& x, const Names& texts) {
  if (!x.labels) throw ModelError("it compares numbers with text");
  x.workspace->spend_on_nodes(x.labels->size() / 4);
  std::unordered_map<std::string_view, std::int64_t> known;
  for (std::int64_t index = 0; const std::string& label : *x.labels) {
    if (!known.emplace(label, index++).second)
      throw Unsupported("it encodes text that was looked up; encode the numbers instead");
  }
  Integers indices;
  for (const std::string_view text : texts) {
    const auto found = known.find(text);
    indices.push_back(found == known.end() ? std::ssize(*x.labels) + 1 : found->second);
  }
  return indices;
}

inline Tensors lower_one_hot_encoder(Call& call) {
  const Names texts = call.texts("cats_strings");
  const Integers numbers = call.integers("cats_int64s");
  const Tensor x = texts.empty() ? cast(call[0], ElementType::int64) : call[0].with_labels(nullptr);
  const Tensor categories =
      constant(call.workspace(), texts.empty() ? numbers : label_indices(call[0], texts));
  const Tensor hot = map(Function::equal, {unsqueeze(x, x.rank()), categories});
  if (call.flag("zeros", true)) return {cast(hot, ElementType::float32)};
  // An unknown category has to fail. It becomes an index outside a table, which every way to run reports.
  const Tensor known = reduce(Reduction::maximum, hot, {x.rank()});
  const Tensor index = where(known, scalar_like(x, 0), scalar_like(x, 1));
  return {cast(hot, ElementType::float32) * gather(constant(call.workspace(), {1.0}), 0, index)};
}

/// A LabelEncoder's keys or values, from whichever attribute has them.
inline Tensor encoder_list(Call& call, std::string_view tensor, std::string_view floats,
                           std::string_view integers) {
  if (call.has(tensor)) return reshape(call.tensor(tensor), {-1});
  if (call.has(floats)) return constant(call.workspace(), call.reals(floats));
  return constant(call.workspace(), call.integers(integers));
}

/// The values of a LabelEncoder, after the one that it gives for an unknown key.
inline Tensor encoder_table(Call& call) {
  Workspace& workspace = call.workspace();
  const Tensor real = constant(workspace, {call.real("default_float", -0.0F)});
  const Tensor integer = constant(workspace, Integers{call.integer("default_int64", -1)});
  Names texts = call.texts("values_strings");
  texts.insert(texts.begin(), call.text("default_string", "_Unused"));
  if (texts.size() > 1) return text_constant(workspace, texts);
  const Tensor values = encoder_list(call, "values_tensor", "values_floats", "values_int64s");
  const Tensor plain = is_real(values.type) ? real : integer;
  const Tensor fallback = call.has("default_tensor") ? reshape(call.tensor("default_tensor"), {1}) : plain;
  return concat({cast(fallback, values.type), values}, 0);
}

/// As `place_among`. One more entry follows those of the labels, so the index -1 stands for any other text.
inline Tensor place_among_texts(const Names& keys, const Tensor& x) {
  const Integers indices = label_indices(x, keys);
  Integers places(x.labels->size() + 1);
  for (std::size_t key = 0; key < indices.size(); ++key) {
    if (indices[key] < std::ssize(places))
      places[static_cast<std::size_t>(indices[key])] = static_cast<std::int64_t>(key + 1);
  }
  return gather(constant(*x.workspace, std::move(places)), 0, x.with_labels(nullptr));
}

inline Tensors lower_label_encoder(Call& call) {
  const Names texts = call.texts("keys_strings");
  const Tensor keys = encoder_list(call, "keys_tensor", "keys_floats", "keys_int64s");
  const std::size_t count = texts.size() + keys.size();
  if (count == 0 || keys.labels)
    throw Unsupported("its keys are neither numbers nor keys_strings; export it for an earlier opset");
  const Tensor table = encoder_table(call);
  if (table.size() != count + 1)
    throw ModelError(cat("it has ", count, " keys and ", table.size() - 1, " values"));
  return {gather(table, 0, texts.empty() ? place_among(keys, call[0]) : place_among_texts(texts, call[0]))};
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
    {"LabelEncoder", lower_label_encoder},
    {"Normalizer", lower_normalizer},
    {"OneHotEncoder", lower_one_hot_encoder},
    {"Scaler", lower_scaler},
    {"ZipMap", lower_zip_map},
});

}  // namespace lamina::detail::onnx
