#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/onnx/refusal.hpp>

namespace lamina::detail::onnx {

/// Shape arithmetic sees this number where the batch is symbolic. It is a prime, so an axis holds whole rows
/// exactly when its length is a multiple; and it survives a cast to float.
inline constexpr std::size_t symbolic_batch = 1'000'003;

/// What all the tensors of one load share.
class Workspace {
 public:
  struct Transposition {
    Numbers source;
    std::size_t rows;
    Numbers result;
  };

  Graph graph;
  /// The batch that the file was saved with, or `symbolic_batch`.
  std::size_t batch = symbolic_batch;
  /// For each value that `compute` made, the widest real type among its operation's operands and result.
  std::vector<ElementType> types;
  /// By the address of the source, so that weights used twice are transposed once.
  std::unordered_map<const std::byte*, Transposition> transpositions;

  /// A file saved for one example cannot mix rows, and treats its batch axis like any other of length 1.
  [[nodiscard]] bool single_example() const { return batch == 1; }

  /// Each byte read allows a little more work, which keeps a load linear in the size of its files.
  void earn(std::size_t bytes) { allowance_ += std::uint64_t{bytes} * numbers_per_byte; }

  /// Call before making `count` numbers, indices or columns.
  void spend(std::uint64_t count) {
    spent_ += count;
    if (spent_ <= allowance_) return;
    throw ModelError(cat("the model expands to more than ", allowance_,
                         " numbers, the limit for a file of its size; check its shapes, or split it"));
  }

  void spend_on_nodes(std::size_t count) { spend(std::uint64_t{count} * numbers_per_node); }

 private:
  static constexpr std::uint64_t numbers_per_byte = 16;
  static constexpr std::uint64_t numbers_per_node = 64;

  std::uint64_t allowance_ = std::uint64_t{1} << 25U;
  std::uint64_t spent_ = 0;
};

}  // namespace lamina::detail::onnx
