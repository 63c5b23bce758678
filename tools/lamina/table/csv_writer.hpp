#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/csv_number.hpp"
#include "table/labels.hpp"
#include "table/output_file.hpp"
#include "table/table.hpp"

namespace lamina::cli {

/// Whether a spreadsheet would evaluate this text, quoted or not. A signed number, such as -1, is safe.
inline bool could_be_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  if (start == std::string_view::npos) return false;
  if (text[start] == '+' || text[start] == '-') {
    return text.find_first_not_of("0123456789.", start + 1) != std::string_view::npos;
  }
  return text.find_first_of("=@\t\r\n", start) == start;
}

/// A name or a label as a cell: in quotes, and behind an apostrophe if it could be a formula.
inline std::string text_cell(std::string_view text) {
  std::string cell = could_be_formula(text) ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

/// A cell of another file. It gets quotes only where it needs them, so that a number stays one.
inline std::string kept_cell(std::string_view text) {
  const bool is_plain = text.find_first_of(",;\t\"\r\n") == std::string_view::npos && !text.starts_with('#');
  if (is_number(text)) return is_plain ? std::string{text} : cat('"', text, '"');
  return is_plain && !could_be_formula(text) ? std::string{text} : text_cell(text);
}

/// Writes kept columns and tensors side by side. Each number has the fewest digits that read back as the same
/// value.
class CsvWriter final : public TableWriter {
 public:
  /// `header` may be empty.
  CsvWriter(OutputFile& file, std::vector<Port> ports, char separator, const std::vector<std::string>& header)
      : file_(&file), ports_(std::move(ports)), separator_(separator) {
    for (const std::string& name : header) text_ += text_cell(name) + separator_;
    // It waits for the first rows, so a run that fails at once prints nothing.
    if (!header.empty()) text_.back() = '\n';
  }

  void write(std::span<const ConstElements> tensors, std::span<const std::string> kept) override {
    const std::size_t rows = tensors.front().size / ports_.front().width;
    for (std::size_t row = 0; row < rows; ++row) {
      for (const std::string& cell : kept.subspan(row * kept.size() / rows, kept.size() / rows))
        text_ += kept_cell(cell) + separator_;
      for (std::size_t i = 0; i < ports_.size(); ++i) {
        const ConstElements values = tensors[i].slice(row * ports_[i].width, ports_[i].width);
        ports_[i].labels.empty() ? append_numbers(values) : append_labels(ports_[i], values);
      }
      text_.back() = '\n';
    }
    flush();
  }

  void finish() override { flush(); }

 private:
  void flush() {
    file_->write(text_);
    file_->flush();  // An interruption must not leave half a row on standard output.
    text_.clear();
  }

  void append_numbers(ConstElements values) {
    if (values.type == ElementType::float64) return append_as<double>(values);
    if (values.type == ElementType::uint64) return append_as<std::uint64_t>(values);
    is_real(values.type) ? append_as<float>(values) : append_as<std::int64_t>(values);
  }

  template <class T>
  void append_as(ConstElements values) {
    for (std::size_t i = 0; i < values.size; ++i) {
      const auto number = element_at<T>(values, i);
      // The sign of a NaN differs between devices and means nothing.
      text_ += std::isnan(number) ? "nan" : shortest(number);
      text_ += separator_;
    }
  }

  void append_labels(const Port& port, ConstElements values) {
    for (std::size_t i = 0; i < values.size; ++i) {
      text_ += text_cell(port.labels[label_index(port, values, i)]) + separator_;
    }
  }

  OutputFile* file_;
  std::vector<Port> ports_;
  char separator_;
  std::string text_;
};

}  // namespace lamina::cli
