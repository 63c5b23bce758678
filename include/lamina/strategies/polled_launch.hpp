// What a strategy and transfer/polled.hpp agree on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/base/element_type.hpp>
#include <lamina/emit/launch.hpp>
#include <lamina/strategies/tagged_words.hpp>

namespace lamina::detail {

/// How the argument "request" starts. The row's inputs may follow.
struct RequestHeader {
  std::uint64_t session;
  /// Nanoseconds after which a wait ends in vain.
  std::uint64_t patience;
  std::uint32_t tag;
  std::uint32_t unused[3];
};

/// A vendor kernel that takes one row from the host and leaves the answer in a mailbox: tagged words in host
/// memory. The host supplies its arguments "request" and "mailbox".
struct PolledLaunch {
  struct Port {
    WordRange words;
    ElementType type;
  };

  Launch launch = {};
  /// Inputs, then outputs.
  std::vector<Port> ports = {};
  std::size_t inputs = 0;
  /// Of the whole row, and of its start, where the inputs lie.
  std::size_t words = 0;
  std::size_t input_words = 0;
  /// Whether the request carries those. If not, they are posted in the mailbox.
  bool inputs_in_request = false;

  [[nodiscard]] std::size_t request_bytes() const {
    return sizeof(RequestHeader) + (inputs_in_request ? sizeof(std::uint32_t) * input_words : 0);
  }
};

}  // namespace lamina::detail
