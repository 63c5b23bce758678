// The header of a NumPy .npy file, in versions 1 to 3 of the format.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "table/source.hpp"
#include "table/table.hpp"

namespace lamina::cli {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr char native_byte_order = std::endian::native == std::endian::little ? '<' : '>';

inline bool is_npy(Source& source) { return source.peek() == static_cast<unsigned char>(npy_magic.front()); }

/// NumPy's code for a type, without the byte order: "f4", "i8", "b1".
inline std::string npy_type_code(ElementType type) {
  return cat(name_of(type).front(), size_of(type));  // bool, int, uint and float begin with NumPy's letters
}

struct NpyHeader {
  /// NumPy's long double is read as float64, with a larger `item_size`.
  ElementType type = ElementType::float32;
  std::size_t item_size = 0;
  /// For strings: 4 if they are Unicode, and 1 if they are bytes. 0 for numbers.
  std::size_t letter_size = 0;
  bool swapped = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape;
};

inline std::string shape_text(const std::vector<std::size_t>& shape) {
  return cat('(', listed(shape, std::identity{}), shape.size() == 1 ? ",)" : ")");
}

/// Reads the Python dictionary that describes the array.
class NpyHeaderParser {
 public:
  NpyHeaderParser(const Source& source, std::string_view text) : source_(&source), rest_(text) {}

  NpyHeader parse() {
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        parse_type();
      } else if (key == "fortran_order") {
        header_.fortran_order = take("True");
        if (!header_.fortran_order) expect("False");
        has_order = true;
      } else if (key == "shape") {
        parse_shape();
        has_shape = true;
      } else {
        damaged();
      }
      take(",");
    }
    if (header_.item_size == 0 || !has_order || !has_shape) damaged();
    return header_;
  }

 private:
  static constexpr std::size_t longest_item = 1024;

  [[noreturn]] void damaged() const {
    source_->refuse("the .npy header is damaged at ", excerpt(rest_),
                    "; save the array again with numpy.save");
  }

  bool take(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) damaged();
  }

  std::string_view string() {
    if (!take("'")) expect("\"");
    const std::size_t end = rest_.find_first_of("'\"");
    if (end == std::string_view::npos) damaged();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void parse_type() {
    if (take("[")) source_->refuse("the array has named fields; save a plain array of numbers");
    const std::string_view description = string();
    std::string_view code = description;
    if (code.find_first_of("<>|=") == 0) {
      header_.swapped = code.front() == (native_byte_order == '<' ? '>' : '<');
      code.remove_prefix(1);
    }
    header_.letter_size = 0;
    if (code.starts_with('U') || code.starts_with('S')) return parse_string_type(code);
    for (int index = 0; index <= static_cast<int>(ElementType::float64); ++index) {
      header_.type = static_cast<ElementType>(index);
      header_.item_size = size_of(header_.type);
      if (code == npy_type_code(header_.type)) return;
    }
    header_.item_size = sizeof(long double);
    if (code == cat('f', header_.item_size)) return;
    source_->refuse("the array's type is ", excerpt(description),
                    "; save numbers, bools or str, as with array.astype(\"float32\")");
  }

  void parse_string_type(std::string_view code) {
    header_.letter_size = code.front() == 'U' ? sizeof(char32_t) : 1;
    std::size_t letters = 0;
    std::from_chars(code.data() + 1, code.data() + code.size(), letters);
    if (letters > longest_item / header_.letter_size)
      source_->refuse("the array's type is ", excerpt(code), "; save strings of at most ",
                      longest_item / header_.letter_size, " letters");
    header_.item_size = letters * header_.letter_size;
  }

  void parse_shape() {
    constexpr std::size_t most_dimensions = 64;  // as in NumPy
    // Sizes are multiplied freely from here on, so the product of those above 0 must not overflow.
    std::size_t room = (std::numeric_limits<std::ptrdiff_t>::max)() / longest_item;
    header_.shape.clear();
    expect("(");
    while (!take(")")) {
      std::size_t size = 0;
      const auto [end, status] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (status != std::errc{} || size > room || header_.shape.size() == most_dimensions) damaged();
      room /= std::max<std::size_t>(size, 1);
      header_.shape.push_back(size);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      take("L");  // Python 2
      take(",");
    }
  }

  const Source* source_;
  std::string_view rest_;
  NpyHeader header_;
};

/// Leaves `source` at the first element.
inline NpyHeader read_npy_header(Source& source) {
  const auto read_text = [&source](std::size_t size) {
    std::string text(size, '\0');
    if (source.read(text.data(), size) < size)
      source.refuse("the file ends inside its .npy header; save it again");
    return text;
  };
  const std::string start = read_text(npy_magic.size() + 2);
  if (!start.starts_with(npy_magic)) source.refuse("this is not a .npy file; save the array with numpy.save");
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3)
    source.refuse("this is .npy version ", version, "; save it as version 1, 2 or 3");

  std::size_t length = 0;
  std::size_t shift = 0;
  for (const char byte : read_text(version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  constexpr std::size_t longest_header = 65535;
  if (length > longest_header)
    source.refuse("the .npy header claims ", length, " bytes; save the array again");
  return NpyHeaderParser{source, read_text(length)}.parse();
}

/// The header of a matrix in C order. Its length is fixed, so it can be rewritten with the final rows.
inline std::string npy_header_bytes(std::string_view type_code, std::size_t rows, std::size_t width) {
  constexpr std::size_t total = 128;
  constexpr auto length = static_cast<char>(total - npy_magic.size() - 4);
  std::string bytes = cat(npy_magic, '\1', '\0', length, '\0', "{'descr': '", native_byte_order, type_code,
                          "', 'fortran_order': False, 'shape': ", shape_text({rows, width}), ", }");
  bytes.resize(total - 1, ' ');
  return bytes + '\n';
}

}  // namespace lamina::cli
