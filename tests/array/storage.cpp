#include <set>

#include <lamina/array/overlap.hpp>

#include "array/helpers.hpp"

namespace lamina::test {

static_assert(!std::is_copy_constructible_v<Array<float>> && !std::is_copy_assignable_v<Array<float>>);
static_assert(!std::is_assignable_v<Array<float>, Array<float>>, "that would only rebind a temporary view");

TEST_CASE("an array holds rows, and converts on the way in and out", "[oclgrind]") {
  const Context& context = shared_context();
  Array<std::uint8_t> bytes{context, std::vector{-1.0, 0.9, 7.0, 255.0, 300.0, 12.0}, 3};
  CHECK(bytes.shape() == Shape{2, 3});
  CHECK(bytes.to_vector() == std::vector<std::uint8_t>{0, 0, 7, 255, 255, 12});

  bytes.write({1, 2, 3, 4, 5, 6});
  std::vector<float> floats(6);
  bytes.read(floats);
  CHECK(floats == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(bytes.reshape(2).slice_rows(1, 2).to_vector() == std::vector<std::uint8_t>{3, 4, 5, 6});
}

TEST_CASE("a view copies only its own part of a buffer", "[oclgrind]") {
  const Context& context = shared_context();
  const Array<int> whole{context, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}};
  Array<int> view{context, whole.buffer(), {.rows = 2, .width = 2, .offset = 5, .stride = 4}};
  CHECK(view.to_vector() == std::vector{5, 6, 9, 10});
  view.slice_columns(1, 1).write({-1, -2});
  CHECK(whole.to_vector() == std::vector{0, 1, 2, 3, 4, 5, -1, 7, 8, 9, -2});
}

TEST_CASE("a bad view is refused") {
  const Context& context = shared_context();
  const Array<float> whole{context, Shape{3, 4}};
  const auto view = [&](ViewLayout layout) { return Array<float>{context, whole.buffer(), layout}; };
  CHECK(view({.rows = 0, .offset = 12}).empty());
  CHECK_THROWS_WITH(view({.rows = 3, .width = 4, .offset = 1}), ContainsSubstring("past its buffer of 12"));
  CHECK_THROWS_AS(view({.rows = 0, .offset = 13}), ArgumentError);
  CHECK_THROWS_AS(view({.rows = 3, .width = 1, .stride = SIZE_MAX / 2 + 1}), ArgumentError);
  CHECK_THROWS_AS(view({.rows = 1, .width = 2, .offset = SIZE_MAX}), ArgumentError);
  CHECK_THROWS_WITH(view({.rows = 2, .width = 4, .stride = 3}), ContainsSubstring("stride 3"));
  CHECK_THROWS_WITH((Array<float>{Context{}, whole.buffer(), {}}),
                    ContainsSubstring("another OpenCL context"));
  CHECK_THROWS_AS((Array<float>{context, cl::Buffer{}, {}}), ArgumentError);
  CHECK_THROWS_AS(whole.slice_rows(2, 2), ArgumentError);
  CHECK_THROWS_AS(whole.slice_columns(1, SIZE_MAX), ArgumentError);
  CHECK_THROWS_WITH(whole.slice_columns(0, 2).reshape(1), ContainsSubstring("gaps"));
}

TEST_CASE("a bad size is refused") {
  const Context context = own_context();
  CHECK_THROWS_WITH((Array<float>{context, {1, 2, 3}, 2}), ContainsSubstring("3 values"));
  CHECK_THROWS_AS((Array<float>{context, {1, 2, 3}, 0}), ArgumentError);
  CHECK_THROWS_AS((Array<float>{context, Shape{SIZE_MAX / 4 + 1, 4}}), MemoryError);
  CHECK_THROWS_AS((Array<float>{context, Shape{context.device().largest_buffer}}), MemoryError);
  Array<float> three{context, Shape{3}};
  CHECK_THROWS_WITH(three.write({1, 2}), ContainsSubstring("pass 3"));
  CHECK_THROWS_AS(three.read(std::vector<float>(4)), ArgumentError);

  detail::device_of(context)->facts.has_double = false;
  CHECK_THROWS_WITH((Array<double>{context, Shape{1}}), ContainsSubstring("no double"));
  CHECK_THROWS_WITH(three = cast<double>(three), ContainsSubstring("no double"));
}

TEST_CASE("overlap is exact") {
  const Context& context = shared_context();
  const Array<std::uint8_t> memory{context, Shape{64}};
  std::mt19937 random{1};
  const auto draw = [&](std::set<std::size_t>& bytes) {
    ViewLayout layout{random() % 5, 1 + random() % 3, random() % 20};
    layout.stride = layout.width + random() % 5;
    for (std::size_t i = 0; i < layout.rows * layout.width; ++i)
      bytes.insert(layout.offset + i / layout.width * layout.stride + i % layout.width);
    return Array<std::uint8_t>{context, memory.buffer(), layout};
  };
  std::size_t wrong = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::set<std::size_t> bytes;
    const auto a = draw(bytes);
    const auto b = draw(bytes);
    if (detail::overlap(detail::ref_of(a), detail::ref_of(b)) != (bytes.size() < a.size() + b.size()))
      ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("overlap is seen through a sub-buffer") {
  const Context& context = shared_context();
  Array<float> whole{context, Shape{2048}};
  const cl_buffer_region region{4096, 4096};
  const auto part =
      detail::create<cl::Buffer>("clCreateSubBuffer", clCreateSubBuffer, whole.buffer()(), cl_mem_flags{0},
                                 cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
  const Array<float> upper{context, part, {.rows = 1024}};
  CHECK_THROWS_WITH(whole.slice_rows(1, 1024) = -upper, ContainsSubstring("overlaps"));
  CHECK_FALSE(detail::overlap(detail::ref_of(whole.slice_rows(0, 1024)), detail::ref_of(upper)));
}

}  // namespace lamina::test
