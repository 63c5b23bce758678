// How a tile holds the tokens of a row: each is a row of the tile. `Value`, `Slice` and `Pooling` in
// kernels/fused are the counterparts of these.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/model/node.hpp>

namespace lamina::detail::fused {

/// The tokens of one value.
struct TokenView {
  std::size_t tokens = 1;
  /// Rows of the tile from one to the next.
  std::size_t spacing = 1;
  /// Whether the model has the value as [column][token].
  bool is_transposed = false;

  [[nodiscard]] std::size_t rows() const { return (tokens - 1) * spacing + 1; }

  /// The model's column, in a value that has `width` in each token.
  [[nodiscard]] std::size_t column_of(std::size_t token, std::size_t column, std::size_t width) const {
    return is_transposed ? column * tokens + token : token * width + column;
  }

  bool operator==(const TokenView&) const = default;
};

/// A column of a stored value or of a constant.
struct Source {
  ValueId value;
  std::size_t column;
};

/// `count` columns of each token from `first_token` up to `end_token`. The first comes from `from`, which
/// counts the columns of a value in the tile as [token][column].
struct TokenSlice {
  Source from;
  std::size_t count = 1;
  std::ptrdiff_t column_step = 1;
  std::ptrdiff_t token_step = 0;
  std::size_t first_token = 0;
  std::size_t end_token = 1;
  /// What the other tokens get: a constant's only column, or consecutive ones.
  std::optional<Source> fill = {};
};

/// Each token of the result reduces some of `source`. The rest counts rows of the tile.
struct Pooling {
  ValueId source;
  std::size_t first;
  std::size_t term_step;
  std::size_t token_step;
};

/// What a stage does with tokens. By default there are none.
struct TokenStage {
  TokenView result = {};
  TokenView operand = {};
  /// Tokens of the operand in each sum of a dense layer.
  std::size_t taps = 1;
  /// If the stage only puts these side by side.
  std::vector<TokenSlice> slices = {};
  /// Of a reduction, and of the stage before it, which is then only addressing.
  std::optional<Pooling> pooling = {};
};

}  // namespace lamina::detail::fused
