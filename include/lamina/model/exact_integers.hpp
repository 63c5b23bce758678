// Indices and labels cross between the caller's memory and a model unchanged, or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include <lamina/model/port.hpp>

namespace lamina::detail {

/// Whether `value` is one of the 64-bit integers that models compute with.
template <Element T>
bool is_int64(T value) {
  if constexpr (Real<T>) {
    const auto wide = static_cast<double>(value);
    return wide >= -0x1p63 && wide < 0x1p63 && static_cast<double>(static_cast<std::int64_t>(wide)) == wide;
  } else {
    return !std::same_as<T, std::uint64_t> || static_cast<std::int64_t>(value) >= 0;
  }
}

/// Throws unless all of `values`, which are whole rows of the integer input `port`, are such integers.
inline void require_integers(const Port& port, ConstElements values) {
  if (!is_real(values.type) && values.type != ElementType::uint64) return;
  visit_type(values.type, [&]<class T>(T value) {
    for (std::size_t i = 0; i < values.size; ++i) {
      std::memcpy(&value, values.data + i * sizeof value, sizeof value);
      if (is_int64(value)) continue;
      throw ArgumentError(cat("row ", i / port.width, ": the input \"", port.name,
                              "\" holds integers and got ", +value,
                              "; pass whole numbers within the range of int64"));
    }
  });
}

/// Converts `integers`, which are whole rows of the output `port`. Throws if one would change.
inline void write_integers(const Port& port, std::span<const std::int64_t> integers, Elements to) {
  visit_type(to.type, [&]<class T>(T value) {
    for (std::size_t i = 0; i < integers.size(); ++i) {
      value = convert_element<T>(integers[i]);
      if (!is_int64(value) || convert_element<std::int64_t>(value) != integers[i]) {
        throw ArgumentError(cat("row ", i / port.width, ": the output \"", port.name, "\" is ", integers[i],
                                ", which ", name_of(to.type), " cannot hold; pass memory of int64 for it"));
      }
      std::memcpy(to.data + i * sizeof value, &value, sizeof value);
    }
  });
}

/// Stands between a run and the caller's outputs. An integer output that is wanted in another type than int64
/// is computed into memory of its own, and checked on its way on. Reusing it allocates nothing.
class ExactOutputs {
 public:
  /// The outputs to run into. Whatever is wrong with one is left for the run to report.
  std::span<const Output> widen(const std::vector<Port>& ports, std::span<const Output> wanted) {
    widened_.clear();
    outputs_.assign(wanted.begin(), wanted.end());
    if (integers_.size() < ports.size()) integers_.resize(ports.size());
    std::size_t port = 0;
    for (Output& output : outputs_) {
      port = index_of_port(ports, output.name, "output", port);
      const Elements to = output.elements;
      if (is_real(ports[port].type) || to.type == ElementType::int64 || to.data == nullptr) continue;
      integers_[port].resize(to.size);
      output.elements = writable_elements_of(integers_[port]);
      widened_.push_back({port, to});
    }
    return outputs_;
  }

  /// After the run.
  void deliver(const std::vector<Port>& ports) const {
    for (const auto& [port, to] : widened_) write_integers(ports[port], integers_[port], to);
  }

 private:
  struct Widened {
    std::size_t port;
    Elements to;
  };

  std::vector<Output> outputs_;
  std::vector<Widened> widened_;
  /// By port.
  std::vector<std::vector<std::int64_t>> integers_;
};

}  // namespace lamina::detail
