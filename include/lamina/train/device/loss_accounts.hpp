#pragma once

#include <cstddef>
#include <vector>

#include <lamina/train/device/buffers.hpp>

namespace lamina::detail {

/// Numbered totals of each term of the loss, which stay on the device until they are collected.
class LossAccounts {
 public:
  /// `shares` work-groups add to each total, each in a place of its own.
  LossAccounts(Device& device, ElementType type, std::size_t terms, std::size_t shares)
      : device_(&device),
        type_(type),
        terms_(terms),
        shares_(shares),
        count_(larger(2, smaller(128, (std::size_t{1} << 16U) / size()))),
        buffer_(device, type, count_ * size()) {}

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t shares() const { return shares_; }
  /// The places of one account.
  [[nodiscard]] std::size_t size() const { return terms_ * shares_; }
  [[nodiscard]] const ZeroedBuffer& buffer() const { return buffer_; }

  /// Waits for the first `count` accounts.
  [[nodiscard]] std::vector<std::vector<double>> totals(std::size_t count) const {
    std::vector<double> shares(count * size());
    const std::vector<std::byte> bytes = buffer_.read(*device_, shares.size() * size_of(type_));
    read_elements({bytes.data(), shares.size(), type_}, shares.data());
    std::vector result(count, std::vector<double>(terms_));
    for (std::size_t i = 0; i < shares.size(); ++i) result[i / size()][i / shares_ % terms_] += shares[i];
    return result;
  }

  void clear() const { buffer_.clear(*device_); }

 private:
  Device* device_;
  ElementType type_;
  std::size_t terms_;
  std::size_t shares_;
  std::size_t count_;
  ZeroedBuffer buffer_;
};

}  // namespace lamina::detail
