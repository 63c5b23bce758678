#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <protozero/pbf_reader.hpp>

#include <lamina/onnx/format/schema.hpp>

namespace lamina::detail::onnx {

[[noreturn]] inline void refuse_damaged(std::string_view symptom) {
  throw ModelError(
      cat("the file is truncated, damaged or not ONNX (", symptom, "); copy or export the model again"));
}

/// One field of a message. protozero only asserts that a field has the wire type asked for; this checks it.
class Field {
 public:
  /// Reads the field at which `reader` stands.
  explicit Field(protozero::pbf_reader& reader) : number_(reader.tag()), wire_(reader.wire_type()) {
    if (wire_ == Wire::varint) {
      integer_ = reader.get_int64();
    } else if (wire_ == Wire::length_delimited) {
      const protozero::data_view view = reader.get_view();
      bytes_ = {view.data(), view.size()};
    } else {
      const protozero::data_view rest = reader.data();
      reader.skip();
      bytes_ = {rest.data(), rest.size() - reader.length()};
    }
  }

  template <class Name>
  [[nodiscard]] bool is(Name name) const {
    return number_ == static_cast<std::uint32_t>(name);
  }

  [[nodiscard]] std::int64_t integer() const {
    require(wire_ == Wire::varint);
    return integer_;
  }

  /// A string or a nested message.
  [[nodiscard]] std::string_view bytes() const {
    require(wire_ == Wire::length_delimited);
    return bytes_;
  }

  /// The bytes of one real, or of a packed list of them.
  [[nodiscard]] std::string_view reals(std::size_t size_of_one) const {
    require(wire_ != Wire::varint && bytes_.size() % size_of_one == 0);
    return bytes_;
  }

  /// Calls `visit` with one integer, or with each of a packed list.
  template <class Visit>
  void for_each_integer(const Visit& visit) const {
    if (wire_ == Wire::varint) return visit(integer_);
    const char* const end = bytes().data() + bytes_.size();
    for (const char* next = bytes_.data(); next != end;) {
      visit(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
    }
  }

 private:
  using Wire = protozero::pbf_wire_type;

  void require(bool expected_type) const {
    if (!expected_type) refuse_damaged(cat("field ", number_, " of a message has the wrong type"));
  }

  std::uint32_t number_;
  Wire wire_;
  std::int64_t integer_ = 0;
  std::string_view bytes_;
};

template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  try {
    protozero::pbf_reader reader{message.data(), message.size()};
    while (reader.next()) visit(Field{reader});
  } catch (const protozero::end_of_buffer_exception&) {
    refuse_damaged("a field runs past the end of its message");
  } catch (const protozero::exception&) {
    refuse_damaged("a field is not valid Protocol Buffers");
  }
}

/// The string or nested message in the field `name`; empty if there is none.
template <class Name>
std::string_view bytes_in(std::string_view message, Name name) {
  std::string_view bytes;
  for_each_field(message, [&](const Field& field) {
    if (field.is(name)) bytes = field.bytes();
  });
  return bytes;
}

/// The integer in the field `name`; 0 if there is none.
template <class Name>
std::int64_t integer_in(std::string_view message, Name name) {
  std::int64_t integer = 0;
  for_each_field(message, [&](const Field& field) {
    if (field.is(name)) integer = field.integer();
  });
  return integer;
}

inline void require_record_count(std::size_t count) {
  if (count <= max_records) return;
  throw ModelError(
      cat("the file has more than ", max_records, " nodes, attributes or names; split the model"));
}

/// The strings or nested messages of a repeated field.
template <class Name>
std::vector<std::string_view> all_bytes_in(std::string_view message, Name name) {
  std::vector<std::string_view> list;
  for_each_field(message, [&](const Field& field) {
    if (field.is(name)) list.push_back(field.bytes());
    require_record_count(list.size());
  });
  return list;
}

template <class Name>
std::vector<std::int64_t> integers_in(std::string_view message, Name name) {
  std::vector<std::int64_t> list;
  for_each_field(message, [&](const Field& field) {
    if (!field.is(name)) return;
    field.for_each_integer([&](std::int64_t integer) {
      list.push_back(integer);
      require_record_count(list.size());
    });
  });
  return list;
}

}  // namespace lamina::detail::onnx
