#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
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
  [[nodiscard]] ElementType written_type(ElementType type) const {
    return is_real(type) ? precision_ : ElementType::int64;
  }

  /// Adds a node, and returns the name of its result.
  std::string operator()(std::string_view op_type, const Texts& inputs, const Attributes& attributes = {}) {
    std::string result = new_name();
    add(GraphField::node, encode_node(op_type, inputs, {result}, attributes));
    return result;
  }

  std::string cast(const std::string& x, ElementType type) {
    return (*this)("Cast", {x}, {integer_attribute("to", code_of(type))});
  }

  /// Numbers that several nodes share are written once.
  std::string tensor(const Numbers& numbers, const Shape& shape) {
    const auto [place, is_new] =
        written_.emplace(std::tuple{numbers.elements().data, numbers.type(), shape}, "");
    if (is_new) initializers_.push_back({place->second = new_name(), numbers, shape});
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

  void add(GraphField field, const Message& message) { graph_.nested(field, message); }

  /// If the file would be larger than `most_bytes`, the weights go to a second one, named `path` + ".data".
  void write(const std::filesystem::path& path, std::size_t most_bytes) && {
    constexpr std::size_t room_for_name_and_shape = 128;
    std::size_t bytes = graph_.bytes().size();
    for (const Initializer& initializer : initializers_) {
      bytes += initializer.numbers.size() * size_of(written_type(initializer.numbers.type())) +
               room_for_name_and_shape;
    }
    std::filesystem::path data_path = path;
    data_path += ".data";
    AtomicFile file{path};
    std::optional<AtomicFile> data_file;
    if (bytes > most_bytes) data_file.emplace(data_path);
    const std::u8string location = data_path.filename().u8string();
    add_initializers(data_file ? &*data_file : nullptr, {location.begin(), location.end()});
    file.write(encode_model(graph_, written_opset).bytes());
    if (data_file) data_file->commit();
    file.commit();
  }

 private:
  struct Initializer {
    std::string name;
    Numbers numbers;
    Shape shape;
  };

  std::string new_name() { return cat(prefix_, names_++); }

  /// Shapes and scalars stay in the model, where ONNX's shape inference can read them.
  void add_initializers(AtomicFile* data_file, const std::string& location) {
    constexpr std::size_t largest_inline = 64;
    std::size_t offset = 0;
    for (const auto& [name, source, shape] : initializers_) {
      const ElementType type = written_type(source.type());
      const Numbers numbers = type == source.type() ? source : Numbers{source.elements(), type};
      const std::string_view bytes = as_text(numbers.elements());
      Message tensor = tensor_head(name, code_of(type), shape);
      if (data_file != nullptr && bytes.size() > largest_inline) {
        refer_to_file(tensor, location, std::exchange(offset, offset + bytes.size()), bytes.size());
        data_file->write(bytes);
      } else {
        tensor.text(TensorField::raw_data, bytes);
      }
      add(GraphField::initializer, tensor);
    }
  }

  std::string prefix_;
  ElementType precision_;
  Message graph_;
  std::size_t names_ = 0;
  std::vector<Initializer> initializers_;
  std::map<std::tuple<const std::byte*, ElementType, Shape>, std::string> written_;
};

}  // namespace lamina::detail::onnx
