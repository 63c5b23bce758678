#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/train/device/dataset.hpp>

namespace lamina::detail {

inline void require_label(double value, std::size_t row, std::size_t classes, std::string_view table) {
  if (value >= 0 && value < static_cast<double>(classes) && value == std::floor(value)) return;
  throw ArgumentError(cat("row ", row, " of ", table, " (counting from 0) has the label ",
                          std::isnan(value) ? "NaN" : cat(value), "; pass whole class numbers from 0 to ",
                          classes - 1));
}

/// Checks and uploads the caller's rows a block at a time, so that the host needs no second copy.
class DataUploader {
 public:
  /// `purpose` is "training" or "validation".
  DataUploader(Device& device, DataShape shape, std::string_view purpose)
      : device_(&device), shape_(std::move(shape)), purpose_(purpose) {}

  [[nodiscard]] Dataset upload(ConstElements x, ConstElements y) const {
    const std::string targets = cat("the ", purpose_, " targets");
    Dataset data;
    data.rows = count_rows(x);
    data.has_labels = are_labels(y, data.rows);
    data.target_width = shape_.target_width(data.has_labels);
    data.inputs = upload_table(x, shape_.input_type, shape_.input_width, shape_.stride(),
                               [&](double value, std::size_t at) {
                                 require_finite(value, shape_.input_type, "inputs", at, shape_.input_width);
                               });
    std::vector<const LossPart*> parts;
    for (std::size_t i = 0; i < shape_.losses.size(); ++i)
      parts.resize(shape_.first_target(i + 1, data.has_labels), &shape_.losses[i]);
    data.targets =
        upload_table(y, shape_.type, data.target_width, data.target_width, [&](double value, std::size_t at) {
          require_finite(value, shape_.type, "targets", at, data.target_width);
          const LossPart& part = *parts[at % data.target_width];
          const std::size_t row = at / data.target_width;
          if (data.has_labels && shape_.takes_label(part))
            return require_label(value, row, part.width, targets);
          require_probability(value, row, part.loss);
        });
    return data;
  }

 private:
  [[nodiscard]] std::size_t count_rows(ConstElements x) const {
    const std::size_t rows = x.size / shape_.input_width;
    if (x.size % shape_.input_width != 0) {
      throw ArgumentError(cat("row ", rows, " of the ", purpose_, " inputs has ", x.size % shape_.input_width,
                              " of its ", shape_.input_width, " values; pass a whole number of rows"));
    }
    if (rows == 0 || rows > INT32_MAX)
      throw ArgumentError(cat("the ", purpose_, " inputs have ", rows, " rows; pass from 1 to ", INT32_MAX));
    return rows;
  }

  [[nodiscard]] bool are_labels(ConstElements y, std::size_t rows) const {
    const std::size_t width = shape_.output_width();
    const std::size_t labelled = shape_.target_width(true);
    const bool may_be_labels = shape_.may_have_labels(y.type);
    if (y.size == rows * width) return false;
    if (y.size == rows * labelled && may_be_labels) return true;
    const bool seem_labels =
        may_be_labels && (!is_real(y.type) || y.size % width != 0 || y.size < 2 * rows * labelled);
    const std::size_t given = y.size / (seem_labels ? labelled : width);
    const std::string with_labels = labelled == 1
                                        ? " class numbers, or as many"
                                        : cat(" rows of ", labelled, " with class numbers, or as many");
    throw ArgumentError(cat("the ", purpose_, " inputs have ", rows, " rows and the targets ", y.size,
                            " values, so row ", smaller(rows, given), " has no ",
                            given < rows ? "target" : "input", "; pass ", rows,
                            may_be_labels ? with_labels : "", " rows of ", width));
  }

  void require_finite(double value, ElementType type, std::string_view table, std::size_t at,
                      std::size_t width) const {
    const double limit = type == ElementType::float16   ? 65504
                         : type == ElementType::float32 ? (std::numeric_limits<float>::max)()
                                                        : (std::numeric_limits<double>::max)();
    if (std::abs(value) <= limit) return;
    throw ArgumentError(cat("row ", at / width, " of the ", purpose_, ' ', table, " has ",
                            std::isnan(value) ? "NaN" : cat(value), " in column ", at % width,
                            " (both count from 0); replace it with a finite ", name_of(type),
                            " value, or drop the row"));
  }

  void require_probability(double value, std::size_t row, Loss loss) const {
    const bool is_binary = loss == Loss::binary_cross_entropy;
    if ((value >= 0 && value <= 1) || (!is_binary && loss != Loss::cross_entropy)) return;
    throw ArgumentError(cat("row ", row, " of the ", purpose_, " targets (counting from 0) has ", value,
                            is_binary ? "; binary cross-entropy needs targets from 0 to 1"
                                      : "; cross-entropy needs class numbers, or rows of probabilities"));
  }

  template <class Check>
  [[nodiscard]] ZeroedBuffer upload_table(ConstElements table, ElementType type, std::size_t width,
                                          std::size_t stride, const Check& check_value) const {
    const std::size_t rows = table.size / width;
    const std::size_t row_bytes = stride * size_of(type);
    const std::size_t block_rows = smaller(rows, divide_up(std::size_t{1} << 18U, stride));
    ZeroedBuffer result{*device_, type, rows * stride};
    std::vector<double> block(block_rows * stride);
    std::vector<std::byte> bytes(block_rows * row_bytes);
    for (std::size_t first = 0; first < rows; first += block_rows) {
      const std::size_t count = smaller(block_rows, rows - first);
      for (std::size_t i = 0; i < count; ++i) {
        double* row = block.data() + i * stride;
        read_elements(table.slice((first + i) * width, width), row);
        for (std::size_t column = 0; column < width; ++column)
          check_value(row[column], (first + i) * width + column);
      }
      write_elements(block.data(), {bytes.data(), count * stride, type});
      device_->queue.write(result.buffer(), first * row_bytes, count * row_bytes, bytes.data(), Wait::yes);
    }
    return result;
  }

  Device* device_;
  DataShape shape_;
  std::string_view purpose_;
};

}  // namespace lamina::detail
