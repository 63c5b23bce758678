#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "table/labels.hpp"
#include "table/npy_header.hpp"
#include "table/unicode.hpp"

namespace lamina::cli {

/// Reads a .npy array of any number type or of strings, in either order and byte order. Its last dimensions
/// make up a row.
class NpyReader final : public TableReader {
 public:
  NpyReader(Source source, Port port)
      : source_(std::move(source)),
        header_(read_npy_header(source_)),
        start_(source_.position()),
        port_(std::move(port)),
        categories_(port_) {
    if (port_.labels.empty() && header_.letter_size > 0)
      source_.refuse("the array holds strings; save numbers, as with array.astype(\"float32\")");
    if (!port_.labels.empty() && header_.letter_size == 0)
      source_.refuse("the input \"", port_.name, "\" takes text; save strings, as with array.astype(str)");
    if (port_.is_transposed_in(header_.shape)) {
      source_.refuse("the shape is ", shape_text(header_.shape), ", and a row of \"", port_.name, "\" is ",
                     shape_text(port_.shape), "; transpose the array's last axes to that order");
    }
    const std::size_t width = port_.width;
    const Sizes shape = header_.shape;
    const std::size_t split =
        width == any_width ? std::min<std::size_t>(shape.size(), 1) : start_of_row(width);
    row_sizes_.assign(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(split));
    column_sizes_.assign(shape.begin() + static_cast<std::ptrdiff_t>(split), shape.end());
    rows_ = product(row_sizes_);
    width_ = product(column_sizes_);
    if (width == any_width && rows_ * width_ == 0)
      source_.refuse("the shape is ", shape_text(header_.shape), "; save at least one value");
    if (const auto size = source_.size()) {
      if (*size - start_ != data_bytes()) wrong_length(cat(*size - start_));
    } else if (header_.fortran_order) {
      source_.refuse("an array in Fortran order cannot come through a pipe; name its file");
    }
  }

  [[nodiscard]] std::size_t width() const override { return width_; }

  [[nodiscard]] std::optional<double> fraction_read() const override {
    return rows_ == 0 ? 1 : static_cast<double>(next_row_) / static_cast<double>(rows_);
  }

  std::size_t read(std::span<const Elements> tensors) override {
    const Elements rows = tensors.front();
    const std::size_t count = std::min<std::size_t>(rows.size / width_, rows_ - next_row_);
    if (count == 0) return 0;
    bytes_.resize(count * width_ * header_.item_size);
    header_.fortran_order ? read_by_column(count) : read_bytes(bytes_);
    const ConstElements values = header_.letter_size > 0 ? decode_strings() : decode();
    if (!is_real(rows.type)) require_integers(values, rows.type);
    convert_elements(values, rows);
    next_row_ += count;
    if (next_row_ == rows_ && !source_.size() && source_.peek() >= 0) wrong_length("more");
    return count;
  }

 private:
  using Sizes = std::span<const std::size_t>;

  static std::size_t product(Sizes sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies{});
  }

  /// Where Fortran order keeps the element that C order keeps at `index`.
  static std::size_t fortran_index(std::size_t index, Sizes sizes) {
    std::size_t result = 0;
    for (std::size_t axis = sizes.size(); axis-- > 0; index /= sizes[axis]) {
      result = result * sizes[axis] + index % sizes[axis];
    }
    return result;
  }

  /// The first of the trailing dimensions that multiply to `width`.
  [[nodiscard]] std::size_t start_of_row(std::size_t width) const {
    const Sizes shape = header_.shape;
    if (width == 1 && shape.size() <= 1) return shape.size();
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (product(shape.subspan(axis)) == width) return axis;
    }
    const bool transposed = shape.size() == 2 && shape[0] == width;
    source_.refuse("the shape is ", shape_text(header_.shape), ", and a row has ", counted(width, "value"),
                   "; ", transposed ? "transpose" : "reshape", " the array to (rows, ", width, ')');
  }

  [[nodiscard]] std::size_t data_bytes() const { return rows_ * width_ * header_.item_size; }

  [[noreturn]] void wrong_length(const std::string& found) const {
    source_.refuse("the shape ", shape_text(header_.shape), " needs ", data_bytes(),
                   " bytes of data, and the file has ", found, "; save the array again, alone");
  }

  void read_bytes(std::span<std::byte> bytes) {
    if (source_.read(bytes.data(), bytes.size()) < bytes.size())
      wrong_length(cat(source_.position() - start_));
  }

  void read_by_column(std::size_t count) {
    const std::size_t item = header_.item_size;
    // Within a column, the rows lie in order unless several dimensions count them.
    const bool in_order = rows_ == 1 || std::count(row_sizes_.begin(), row_sizes_.end(), rows_) > 0;
    const std::size_t run = in_order ? count : 1;
    std::vector<std::byte> items(run * item);
    for (std::size_t column = 0; column < width_; ++column) {
      const std::size_t column_start = fortran_index(column, column_sizes_) * rows_;
      for (std::size_t row = 0; row < count; row += run) {
        source_.seek(start_ + (column_start + fortran_index(next_row_ + row, row_sizes_)) * item);
        read_bytes(items);
        for (std::size_t i = 0; i < run; ++i) {
          std::memcpy(&bytes_[((row + i) * width_ + column) * item], &items[i * item], item);
        }
      }
    }
  }

  /// Turns the file's items into this machine's elements, in place.
  ConstElements decode() {
    const std::size_t item = header_.item_size;
    const std::size_t count = bytes_.size() / item;
    std::byte* const data = bytes_.data();
    if (header_.swapped) {
      for (std::size_t i = 0; i < count; ++i) std::reverse(data + i * item, data + (i + 1) * item);
    }
    if (header_.type == ElementType::boolean) {
      for (std::byte& flag : bytes_) flag = static_cast<std::byte>(flag != std::byte{0});
    }
    for (std::size_t i = 0; item > sizeof(double) && i < count; ++i) {
      long double wide = 0;
      std::memcpy(&wide, data + i * item, sizeof wide);
      const auto narrow = static_cast<double>(wide);
      std::memcpy(data + i * sizeof narrow, &narrow, sizeof narrow);
    }
    return {data, count, header_.type};
  }

  /// As indices into the port's labels.
  ConstElements decode_strings() {
    indices_.clear();
    for (std::size_t start = 0; start < bytes_.size(); start += header_.item_size) {
      const std::string text = string_in(std::span{bytes_}.subspan(start, header_.item_size));
      const std::optional<std::int64_t> index = categories_.find(text);
      if (!index) {
        source_.refuse("the element [", next_row_ + indices_.size() / width_, ", ", indices_.size() % width_,
                       "]: ", unknown_category(port_, text));
      }
      indices_.push_back(*index);
    }
    return elements_of(indices_);
  }

  [[nodiscard]] std::string string_in(std::span<std::byte> item) const try {
    std::string text(item.size(), '\0');
    std::memcpy(text.data(), item.data(), item.size());
    if (header_.letter_size > 1) {
      std::u32string points(item.size() / sizeof(char32_t), U'\0');
      if (header_.swapped) std::reverse(text.begin(), text.end());
      std::memcpy(points.data(), text.data(), text.size());
      if (header_.swapped) std::reverse(points.begin(), points.end());
      text = utf8::utf32to8(points);
    }
    return text.erase(text.find_last_not_of('\0') + 1);
  } catch (const utf8::exception&) {
    source_.refuse("a string in the array is not Unicode; save the array again");
  }

  /// An index or a mask that was rounded or wrapped would give a wrong answer in silence.
  void require_integers(ConstElements values, ElementType type) const {
    if (values.type == type) return;
    for (std::size_t i = 0; i < values.size; ++i) {
      const auto value = element_at<double>(values, i);
      if (holds(type, value)) continue;
      source_.refuse("the element [", next_row_ + i / width_, ", ", i % width_, "] is ", shortest(value),
                     "; this input takes only ", name_of(type), " values");
    }
  }

  Source source_;
  NpyHeader header_;
  std::size_t start_;
  Port port_;
  Categories categories_;
  std::vector<std::size_t> row_sizes_;
  std::vector<std::size_t> column_sizes_;
  std::size_t rows_ = 0;
  std::size_t width_ = 0;
  std::size_t next_row_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<std::int64_t> indices_;
};

}  // namespace lamina::cli
