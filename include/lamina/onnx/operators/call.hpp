#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/onnx/format/messages.hpp>
#include <lamina/onnx/format/stored_tensor.hpp>

namespace lamina::detail::onnx {

/// The elements of a tensor that has to be known while loading, such as the axes of a reduction.
inline Integers known_integers(const Tensor& x) {
  if (x.has_rows())
    throw Unsupported("it takes a shape, an axis or an index from the data; make that a constant");
  x.workspace->spend(x.size());
  return x.numbers.to_vector<std::int64_t>();
}

inline double known_scalar(const Tensor& x) {
  if (x.has_rows()) throw Unsupported("it takes a parameter from the data; make that a constant");
  if (x.size() != 1)
    throw ModelError(cat("a parameter has shape ", shape_text(x), " and should be a scalar"));
  return x.numbers[0];
}

/// The inputs of a node. An optional one may be absent.
using Arguments = std::vector<std::optional<Tensor>>;

inline bool counts_rows(const std::optional<Tensor>& input) { return input && input->counts_rows(); }

[[noreturn]] inline void refuse_batch_size() {
  throw Unsupported(mixing_message("it computes with the size of the batch"), Cause::batch_size);
}

[[noreturn]] inline void refuse_row_number() { refuse_mixing("it computes with the number of the row"); }

/// Thrown by an input that an earlier obstacle keeps from being computed.
class Blocked : public std::exception {};

/// One use of an operator, as its lowering sees it: the inputs, the attributes and the opset.
class Call {
 public:
  struct Site {
    Workspace* workspace;
    Storage* storage;
    std::int64_t opset;
    Names outputs;
    std::vector<NamedMessage> attributes;
    /// The inputs that throw Blocked. What a lowering checks before it reads them is still reported.
    Indices blocked = {};
  };

  Call(Site site, Arguments inputs) : site_(std::move(site)), inputs_(std::move(inputs)) {}

  [[nodiscard]] Workspace& workspace() const { return *site_.workspace; }
  [[nodiscard]] std::int64_t opset() const { return site_.opset; }
  [[nodiscard]] std::size_t output_count() const { return site_.outputs.size(); }
  [[nodiscard]] bool wants(std::size_t output) const {
    return output < output_count() && !site_.outputs[output].empty();
  }

  [[nodiscard]] bool has(std::size_t input) const {
    return (input < inputs_.size() && inputs_[input]) || includes(site_.blocked, input);
  }

  /// An input that may hold the size of the batch.
  [[nodiscard]] const Tensor& shape_input(std::size_t input) const {
    if (!given(input).row_steps.empty()) refuse_row_number();
    return given(input);
  }

  /// An input that may hold the numbers of the rows.
  [[nodiscard]] const Tensor& index_input(std::size_t input) const {
    if (given(input).counts_rows()) refuse_batch_size();
    if (!given(input).grows_evenly()) refuse_row_number();
    return given(input);
  }

  [[nodiscard]] const Tensor& operator[](std::size_t input) const {
    if (shape_input(input).counts_rows()) refuse_batch_size();
    return *inputs_[input];
  }

  /// At least one.
  [[nodiscard]] Tensors inputs() const {
    Tensors all;
    for (std::size_t i = 0; i < larger(inputs_.size(), 1); ++i) all.push_back((*this)[i]);
    return all;
  }

  bool has(std::string_view name) { return find(name).has_value(); }

  std::int64_t integer(std::string_view name) { return integer_in(required(name), AttributeField::integer); }
  std::int64_t integer(std::string_view name, std::int64_t fallback) {
    return has(name) ? integer(name) : fallback;
  }
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }

  double real(std::string_view name, float fallback) {
    if (!has(name)) return fallback;
    const Numbers value = floats(required(name), AttributeField::real);
    return value.empty() ? static_cast<double>(integer(name)) : value[0];
  }

  std::string_view text(std::string_view name, std::string_view fallback) {
    return has(name) ? bytes_in(required(name), AttributeField::text) : fallback;
  }

  // A list that is absent is empty.
  Integers integers(std::string_view name) {
    return integers_in(find(name).value_or(""), AttributeField::integers);
  }
  Numbers reals(std::string_view name) { return floats(find(name).value_or(""), AttributeField::reals); }
  Names texts(std::string_view name) { return all_bytes_in(find(name).value_or(""), AttributeField::texts); }

  /// A list that was an attribute in early opsets, and is an input in later ones.
  Integers integers(std::string_view name, std::size_t input) {
    return has(input) ? known_integers((*this)[input]) : integers(name);
  }

  Tensor tensor(std::string_view name) {
    return decode_tensor(bytes_in(required(name), AttributeField::tensor), *site_.storage, workspace());
  }

  /// An attribute that no lowering read could change the result, in an opset newer than this code.
  void require_all_attributes_read() const {
    const Names harmless{"broadcast",  "consumed_inputs", "is_test", "momentum", "output_sequence", "ratio",
                         "round_mode", "saturate",        "seed",    "spatial",  "stash_type"};
    for (const NamedMessage& attribute : site_.attributes) {
      const std::string_view name = attribute.name;
      if (is_among(name, read_) || is_among(name, harmless) || name.starts_with('_')) continue;
      throw Unsupported(cat("its attribute ", in_quotes(name), " is not supported"));
    }
  }

 private:
  [[nodiscard]] const Tensor& given(std::size_t input) const {
    if (includes(site_.blocked, input)) throw Blocked{};
    if (!has(input)) throw ModelError(cat("its input ", input, " is missing"));
    return *inputs_[input];
  }

  std::optional<std::string_view> find(std::string_view name) {
    read_.push_back(name);
    for (const NamedMessage& attribute : site_.attributes) {
      if (attribute.name == name) return attribute.message;
    }
    return std::nullopt;
  }

  std::string_view required(std::string_view name) {
    if (const auto message = find(name)) return *message;
    throw ModelError(cat("its attribute \"", name, "\" is missing"));
  }

  [[nodiscard]] Numbers floats(std::string_view attribute, AttributeField field) const {
    return as_numbers(reals_in(site_.storage->in_model(attribute), field, sizeof(float)),
                      ElementType::float32);
  }

  Site site_;
  Arguments inputs_;
  Names read_;
};

/// A row of an operator table.
struct Operator {
  std::string_view name;
  /// Returns the outputs in order; it may stop after the last one that is wanted.
  Tensors (*lower)(Call& call);
};

}  // namespace lamina::detail::onnx
