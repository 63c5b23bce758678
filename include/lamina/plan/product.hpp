// The host's side of kernels/dense/product.cl.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/plan/cost.hpp>
#include <lamina/plan/launch_writer.hpp>
#include <lamina/plan/packing.hpp>
#include <lamina/plan/strategy.hpp>

namespace lamina::detail {

inline Layer layer_at(const Problem& problem, std::size_t stage) {
  return chain_at(problem.schedule, stage, 1).front();
}

/// A strategy's offers for the dense layer of `stage`, if it has one. `Shape` has a `name`, and `estimate`
/// may give nothing for a shape that does not suit the device.
template <class Shape, std::size_t Count, class Time>
std::vector<Offer> layer_offers(const Problem& problem, std::size_t stage,
                                const std::array<Shape, Count>& shapes,
                                Time (*estimate)(const Problem&, const Layer&, const Shape&)) {
  std::vector<Offer> offers;
  for (const Layer& layer : chain_at(problem.schedule, stage, 1)) {
    for (std::size_t i = 0; i < Count; ++i) {
      if (const std::optional<double> time = estimate(problem, layer, shapes[i]))
        offers.push_back({shapes[i].name(), i, *time});
    }
  }
  return offers;
}

/// The same for the chain from stage `first` on, and each of its beginnings of `least` to `most` layers.
template <class Shape, std::size_t Count, class Time>
std::vector<Offer> chain_offers(const Problem& problem, std::size_t first, std::size_t least,
                                std::size_t most, const std::array<Shape, Count>& shapes,
                                Time (*estimate)(const Problem&, const std::vector<Layer>&, const Shape&)) {
  std::vector<Offer> offers;
  for (std::vector<Layer> chain = chain_at(problem.schedule, first, most); chain.size() >= least;
       chain.pop_back()) {
    for (std::size_t i = 0; i < Count; ++i) {
      if (const std::optional<double> time = estimate(problem, chain, shapes[i]))
        offers.push_back({shapes[i].name(), i, *time, chain.size()});
    }
  }
  return offers;
}

/// Into how many parts to split the depth when `groups` work-groups would leave the device idle. A part keeps
/// at least `least_depth`, so that it pays for the launch that adds the parts.
inline std::size_t parts_to_fill(const Problem& problem, std::size_t groups, std::size_t depth,
                                 std::size_t least_depth) {
  return larger(1, smaller(2 * problem.device.compute_units / groups, depth / least_depth));
}

/// Adds the constants and arguments of PRODUCT_PARAMETERS for the dense layer of `stage`. With several
/// `parts` the result goes to scratch memory, and `add_parts_launch` must follow.
inline LaunchWriter& write_product(LaunchWriter& writer, const Problem& problem, std::size_t stage,
                                   Argument weights, std::size_t parts = 1, std::size_t lanes = 1) {
  const Layer layer = layer_at(problem, stage);
  writer.define("DEPTH", layer.depth).define("COLUMNS", layer.columns).define("PARTS", parts);
  writer.define("X_STRIDE", problem.stride(layer.input)).define("X_TRANSPOSED", false);
  writer.define("Y_STRIDE", problem.stride(layer.result));
  writer.rows().tensor(layer.input).argument(std::move(weights));
  if (parts == 1) return writer.tensor(layer.result).epilogue(stage, 1, lanes);
  const std::size_t row_bytes = parts * layer.columns * size_of(problem.precision.real());
  return writer.argument({Argument::Type::scratch, 0, row_bytes}).epilogue(stage);
}

inline Launch add_parts_launch(const Problem& problem, std::size_t stage, std::size_t parts,
                               std::size_t group_size) {
  const Layer layer = layer_at(problem, stage);
  LaunchWriter writer{problem};
  writer.define("GROUP", group_size).define("PARTS", parts).define("COLUMNS", layer.columns);
  writer.define("Y_STRIDE", problem.stride(layer.result));
  writer.rows().argument({Argument::Type::scratch}).tensor(layer.result).epilogue(stage);
  return writer.finish("add_parts", {kernels::dense_add_parts},
                       {.group_size = group_size, .tile_units = group_size, .row_units = layer.columns});
}

/// Adds what a kernel for a whole `chain` starts with: its input, weights, result and epilogues, and
/// FOR_EACH_LAYER. `packed_size` gives each layer's share of the weights, in the kernel's own unit.
inline LaunchWriter& write_chain(LaunchWriter& writer, const Problem& problem, std::size_t first,
                                 const std::vector<Layer>& chain, Argument weights,
                                 const std::function<std::size_t(const Layer&)>& packed_size) {
  std::string calls;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    calls += cat(" LAYER(", i, ", ", chain[i].depth, ", ", chain[i].columns, ", ", offset, ')');
    offset += packed_size(chain[i]);
  }
  writer.define("FOR_EACH_LAYER(LAYER)", calls).define("LAYERS", chain.size()).define("ALL_WEIGHTS", offset);
  writer.define("DEPTH", chain.front().depth).define("X_STRIDE", problem.stride(chain.front().input));
  writer.define("COLUMNS", chain.back().columns).define("Y_STRIDE", problem.stride(chain.back().result));
  writer.rows().tensor(chain.front().input).argument(std::move(weights)).tensor(chain.back().result);
  return writer.epilogue(first, chain.size());
}

/// The weights of `chain` as one argument, each layer packed by `pack`.
inline Argument packed_weights(std::string_view layout, std::vector<Layer> chain,
                               std::function<Bytes(const Layer&)> pack) {
  std::string key;
  for (const Layer& layer : chain) key += weights_key(layout, layer) + ';';
  auto pack_all = [chain = std::move(chain), pack = std::move(pack)] {
    Bytes all = pack(chain.front());
    for (std::size_t i = 1; i < chain.size(); ++i) {
      const Bytes next = pack(chain[i]);
      all.insert(all.end(), next.begin(), next.end());
    }
    return all;
  };
  return {.type = Argument::Type::packed, .key = std::move(key), .pack = std::move(pack_all)};
}

/// The largest `side`, &Layer::depth or &Layer::columns, in `chain`.
inline std::size_t widest(const std::vector<Layer>& chain, std::size_t Layer::*side) {
  std::size_t width = 0;
  for (const Layer& layer : chain) width = larger(width, layer.*side);
  return width;
}

}  // namespace lamina::detail
