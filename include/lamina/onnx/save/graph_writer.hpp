#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <lamina/base/file.hpp>
#include <lamina/model/numbers.hpp>
#include <lamina/onnx/format/encode.hpp>

namespace lamina::detail::onnx {

/// The first that has LayerNormalization and gives every reduction its axes as an input.
inline constexpr std::int64_t written_opset = 18;

/// Collects the nodes and initializers of a file, and names their results.
class GraphWriter {
 public:
  /// Names start with `prefix`. Reals are written as `precision`, and integers as int64.
  GraphWriter(std::string prefix, ElementType precision) : prefix_(std::move(prefix)), precision_(precision) {
    graph_.text(GraphField::name, "lamina");
  }

  [[nodiscard]] ElementType precision() const { return precision_; }
  /// For the nodes and tensors from here on.
  void set_precision(ElementType precision) { precision_ = precision; }
  [[nodiscard]] ElementType written_type(ElementType type) const {
    return is_real(type) ? precision_ : ElementType::int64;
  }

  /// Adds a node, and returns the name of its result.
  std::string operator()(std::string_view op_type, const Texts& inputs, const Attributes& attributes = {}) {
    std::string result = new_name();
    add(GraphField::node, encode_node(op_type, inputs, {result}, attributes));
    return result;
  }

  /// The same for a node with `count` results.
  Texts outputs(std::string_view op_type, const Texts& inputs, std::size_t count,
                const Attributes& attributes) {
    Texts results(count);
    for (std::string& result : results) result = new_name();
    add(GraphField::node, encode_node(op_type, inputs, results, attributes));
    return results;
  }

  std::string cast(const std::string& x, ElementType type) {
    return (*this)("Cast", {x}, {integer_attribute("to", code_of(type))});
  }

  /// Numbers that several nodes share are written once.
  std::string tensor(const Numbers& numbers, const Shape& shape) {
    const ElementType type = written_type(numbers.type());
    const auto [place, is_new] =
        written_.emplace(std::tuple{numbers.elements().data, numbers.type(), type, shape}, "");
    if (!is_new) return place->second;
    place->second = new_name();
    initializers_.push_back({tensor_head(place->second, code_of(type), shape), numbers, type});
    return place->second;
  }

  std::string real(double number) { return tensor(std::vector{number}, {}); }
  std::string integer(std::int64_t number) { return tensor(Integers{number}, {}); }
  std::string integers(const Integers& list) { return tensor(list, {list.size()}); }

  std::string texts(const Texts& list) {
    std::string name = new_name();
    Message tensor = tensor_head(name, string_code, {list.size()});
    for (const std::string& text : list) tensor.text(TensorField::string_data, text);
    add(GraphField::initializer, tensor);
    return name;
  }

  /// For each text of `x`, its index in `labels`. Any other text gets one that is beyond them.
  std::string indices_in(const Texts& labels, const std::string& x) {
    constexpr std::string_view domain = "ai.onnx.ml";
    if (!std::exchange(imports_encoder_, true))
      head_.nested(ModelField::opset_import,
                   Message{}.text(OpsetField::domain, domain).integer(OpsetField::version, 2));
    Integers indices(labels.size());
    std::iota(indices.begin(), indices.end(), 0);
    const Attributes attributes{texts_attribute("keys_strings", labels),
                                integers_attribute("values_int64s", indices),
                                integer_attribute("default_int64", std::ssize(labels))};
    std::string result = new_name();
    add(GraphField::node,
        encode_node("LabelEncoder", {x}, {result}, attributes).text(NodeField::domain, domain));
    return result;
  }

  void add_metadata(std::string_view key, std::string_view value) {
    if (!metadata_keys_.emplace(key).second) return;  // An input may be an output too.
    head_.nested(ModelField::metadata, Message{}.text(EntryField::key, key).text(EntryField::value, value));
  }

  void add(GraphField field, const Message& message) { graph_.nested(field, message); }

  /// If the file would be larger than `most_bytes`, the weights go to a second one, named `path` + ".data".
  /// They are written from where they lie, so saving needs no memory for a copy of them.
  void write(const std::filesystem::path& path, std::size_t most_bytes) && {
    std::filesystem::path data_path = path;
    data_path += ".data";
    AtomicFile file{path};
    std::optional<AtomicFile> data_file;
    if (file_size() > most_bytes) {
      data_file.emplace(data_path);
      move_out_weights(data_path.filename().u8string());
    }
    file.write(file_head().bytes());
    file.write(graph_.bytes());
    for (const Initializer& initializer : initializers_) {
      const Numbers& source = initializer.numbers;
      const ElementType type = initializer.type;
      const Numbers numbers = type == source.type() ? source : Numbers{source.elements(), type};
      file.write(record_head(initializer));
      (initializer.is_external ? *data_file : file).write(as_text(numbers.elements()));
    }
    if (data_file) data_file->commit();
    file.commit();
  }

 private:
  struct Initializer {
    Message head;
    Numbers numbers;
    /// What they are written as.
    ElementType type;
    bool is_external = false;

    [[nodiscard]] std::size_t bytes() const { return numbers.size() * size_of(type); }
  };

  std::string new_name() { return cat(prefix_, names_++); }

  /// An initializer's field of the graph, up to its numbers.
  static std::string record_head(const Initializer& initializer) {
    Message tensor = initializer.head;
    if (initializer.is_external) return Message{}.nested(GraphField::initializer, tensor).bytes();
    const std::string& start = tensor.announce(TensorField::raw_data, initializer.bytes()).bytes();
    return Message{}.announce(GraphField::initializer, start.size() + initializer.bytes()).bytes() + start;
  }

  [[nodiscard]] std::size_t graph_size() const {
    std::size_t size = graph_.bytes().size();
    for (const Initializer& initializer : initializers_)
      size += record_head(initializer).size() + (initializer.is_external ? 0 : initializer.bytes());
    return size;
  }

  [[nodiscard]] Message file_head() const { return Message{head_}.announce(ModelField::graph, graph_size()); }
  [[nodiscard]] std::size_t file_size() const { return file_head().bytes().size() + graph_size(); }

  /// Shapes and scalars stay in the model, where ONNX's shape inference can read them.
  void move_out_weights(const std::u8string& location) {
    constexpr std::size_t largest_inline = 64;
    std::size_t offset = 0;
    for (Initializer& initializer : initializers_) {
      if (initializer.bytes() <= largest_inline) continue;
      initializer.is_external = true;
      refer_to_file(initializer.head, {location.begin(), location.end()}, offset, initializer.bytes());
      offset += initializer.bytes();
    }
  }

  std::string prefix_;
  ElementType precision_;
  Message head_ = model_head(written_opset);
  std::set<std::string> metadata_keys_;
  bool imports_encoder_ = false;
  Message graph_;
  std::size_t names_ = 0;
  std::vector<Initializer> initializers_;
  std::map<std::tuple<const std::byte*, ElementType, ElementType, Shape>, std::string> written_;
};

}  // namespace lamina::detail::onnx
