// The operator Attention. Exporters to earlier opsets spell the same out.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>

#include <lamina/onnx/operators/indexing.hpp>
#include <lamina/onnx/tensor/product.hpp>

namespace lamina::detail::onnx {

/// Input `input` as [batch, heads, tokens, features].
inline Tensor by_head(Call& call, std::size_t input, std::string_view count_name) {
  const std::size_t heads = checked_length(call.integer(count_name, 0));
  Tensor x = call[input];
  if (x.rank() == 3 && heads != 0 && x.shape[2] % heads == 0)
    x = transpose(x.with_layout(splice(free_axis(x, 2, "splits"), 2, 3, {{heads, x.shape[2] / heads}})), 1,
                  2);
  if (x.rank() != 4 || x.size() == 0)
    throw ModelError(cat("its input ", shape_text(x), " does not hold whole heads"));
  return x;
}

/// Several heads of queries may share one of keys and values.
inline Tensor for_each_head(const Tensor& x, std::size_t heads) {
  if (heads % x.shape[1] != 0)
    throw ModelError(cat(heads, " heads of queries cannot share ", x.shape[1], " of keys"));
  if (heads == x.shape[1]) return x;
  x.workspace->spend(heads);
  Indices places(heads);
  for (std::size_t head = 0; head < heads; ++head) places[head] = head / (heads / x.shape[1]);
  return pick(x, 1, places);
}

/// `earlier` keys came before the first query.
inline Tensor masked_scores(Call& call, Tensor scores, std::size_t earlier) {
  const Tensor never = scalar_like(scores, -std::numeric_limits<double>::infinity());
  if (const double cap = call.real("softcap", 0); cap != 0)
    scores = map(Function::tanh, {scores / cap}) * cap;
  if (call.has(3)) {
    const Tensor& mask = call[3];
    scores =
        mask.type == ElementType::boolean ? where(mask, scores, never) : scores + cast(mask, scores.type);
  }
  if (!call.flag("is_causal")) return scores;
  return where(map(Function::less_equal, diagonal_offsets(scores), static_cast<double>(earlier)), scores,
               never);
}

inline Tensors lower_attention(Call& call) {
  if (call.wants(3)) throw Unsupported("it gives its scores; export it for opset 22 or earlier");
  if (call.has(6)) throw Unsupported("it takes the lengths of its keys; pass a mask instead");
  for (const std::string_view unused : {"qk_matmul_output_mode", "softmax_precision"}) call.has(unused);
  const Tensor queries = by_head(call, 0, "q_num_heads");
  const auto after_cache = [&](std::size_t input, std::size_t cache) {
    const Tensor x = by_head(call, input, "kv_num_heads");
    return call.has(cache) ? concat({call[cache], x}, 2) : x;
  };
  const Tensor keys = after_cache(1, 4);
  const Tensor values = after_cache(2, 5);
  const std::size_t heads = queries.shape[1];
  const double scale =
      call.has("scale") ? call.real("scale", 1) : 1 / std::sqrt(static_cast<double>(queries.shape[3]));
  const Tensor products = matmul(queries * scale, transpose_last(for_each_head(keys, heads)));
  const Tensor scores = masked_scores(call, products, call.has(4) ? call[4].shape[call[4].axis(2)] : 0);
  const Tensor weights = normalize(scores, {scores.axis(-1)}, [](Graph& graph, ValueId x, std::size_t span) {
    return graph.softmax(x, span);
  });
  const Tensor mixed = matmul(weights, for_each_head(values, heads));
  if (call[0].rank() == 4) return {mixed, keys, values};
  const Tensor tokens = free_axis(free_axis(transpose(mixed, 1, 2), 2, "merges"), 3, "merges");
  return {tokens.with_layout(splice(tokens, 2, 4, {{product(tokens.shape, 2, 4)}})), keys, values};
}

}  // namespace lamina::detail::onnx
