#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "table/labels.hpp"
#include "table/npy_header.hpp"
#include "table/output_file.hpp"
#include "table/table.hpp"
#include "table/unicode.hpp"

namespace lamina::cli {

/// Writes one tensor as a .npy array of [rows, width]: in the port's type, or as strings for text labels.
class NpyWriter final : public TableWriter {
 public:
  NpyWriter(OutputFile& file, Port port) : file_(&file), port_(std::move(port)) {
    for (const std::string& label : port_.labels) {
      labels_.push_back(code_points(label));
      label_length_ = std::max<std::size_t>(label_length_, labels_.back().size());
    }
    write_header();
  }

  void write(std::span<const ConstElements> tensors, std::span<const std::string> /*kept*/) override {
    const ConstElements values = tensors.front();
    rows_ += values.size / port_.width;
    if (labels_.empty()) return file_->write(values.data, values.bytes());
    std::u32string padded;
    for (std::size_t i = 0; i < values.size; ++i) {
      padded = labels_[label_index(port_, values, i)];
      padded.resize(label_length_);
      file_->write(padded.data(), padded.size() * sizeof(char32_t));
    }
  }

  void finish() override {
    file_->rewind();
    write_header();
  }

 private:
  void write_header() {
    const std::string type = labels_.empty() ? npy_type_code(port_.type) : cat('U', label_length_);
    file_->write(npy_header_bytes(type, rows_, port_.width));
  }

  OutputFile* file_;
  Port port_;
  std::vector<std::u32string> labels_;
  std::size_t label_length_ = 1;
  std::size_t rows_ = 0;
};

}  // namespace lamina::cli
