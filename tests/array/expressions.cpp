#include <future>

#include <lamina/device/memory.hpp>

#include "array/helpers.hpp"

namespace lamina::test {

TEST_CASE("an expression is built once, for every size and scalar", "[oclgrind]") {
  const Context context = context_of_each_kind();
  for (const std::size_t size : std::initializer_list<std::size_t>{1, 3, 8, 29, 253, 2048, 16'391}) {
    const std::vector<float> x = uniform(size, 1, 2, 1);
    const std::vector<float> y = uniform(size, 1, 2, 2);
    const Array<float> a{context, x};
    const Array<float> b{context, y};
    Array<float> guarded{context, std::vector<float>(size + 16, -7)};

    const std::size_t buffers = detail::device_of(context)->buffers_created;
    guarded.slice_rows(0, size) = a * size + b / a;
    CHECK(detail::device_of(context)->buffers_created == buffers);
    const auto right = [&](std::size_t i) {
      return i < size ? x[i] * static_cast<float>(size) + y[i] / x[i] : -7;
    };
    CHECK(worst_error(guarded.to_vector(), right) < 1e-6);
  }
  CHECK(programs_built(context) == 1);
}

TEST_CASE("expressions work on views with any offset and stride", "[oclgrind]") {
  const Context context = context_of_each_kind();
  for (const ViewLayout layout : {ViewLayout{5, 1, 0, 4}, ViewLayout{3, 21, 4, 24}, ViewLayout{7, 13, 3, 17},
                                  ViewLayout{40, 33, 1, 33}}) {
    std::vector<float> right = uniform(layout.offset + layout.rows * layout.stride, -1, 1);
    const Array<float> memory{context, right};
    Array<float> view{context, memory.buffer(), layout};
    view *= 2;
    for (std::size_t i = 0; i < view.size(); ++i)
      right[layout.offset + i / layout.width * layout.stride + i % layout.width] *= 2;
    CHECK(memory.to_vector() == right);
  }
}

TEST_CASE("one row serves every row, and one column every column", "[oclgrind]") {
  const Context context = context_of_each_kind();
  const Array<int> matrix{context, {1, 2, 3, 4, 5, 6}, 3};
  const Array<int> row{context, {10, 20, 30}, 3};
  const Array<int> column{context, {100, 200}};
  CHECK((row + (column + matrix)).to_vector() == std::vector<std::int64_t>{111, 122, 133, 214, 225, 236});
  CHECK_THROWS_WITH(row + column, ContainsSubstring("1 x 3 and 2 x 1"));
}

TEST_CASE("columns of one buffer may feed each other") {
  const Context& context = shared_context();
  const Array<float> points{context, {1, 2, 0, 3, 4, 0}, 3};
  points.slice_columns(2, 1) = points.slice_columns(0, 1) * points.slice_columns(1, 1);
  CHECK(points.to_vector() == std::vector<float>{1, 2, 2, 3, 4, 12});
}

TEST_CASE("conversions saturate reals, wrap integers and round to half", "[oclgrind]") {
  const Context context = context_of_each_kind();
  const Array<float> reals{context, {-1.5F, 2.9F, 300, nan_value, infinity, 2049}};
  const Array<std::uint8_t> bytes = cast<float>(reals);
  CHECK(bytes.to_vector() == std::vector<std::uint8_t>{0, 2, 255, 0, 255, 255});
  CHECK(cast<std::uint8_t>((bytes + bytes) / 2 + 1).to_vector() ==
        std::vector<std::uint8_t>{1, 3, 0, 1, 0, 0});

  const Array<half> halves = bytes * 0.5F + 2048;
  CHECK(cast<int>(halves - 2048).to_vector() == std::vector{0, 0, 128, 0, 128, 128});
}

TEST_CASE("the types of expressions") {
  const Context& context = shared_context();
  const Array<std::uint8_t> bytes{context, {255}};
  const Array<float> floats{context, {0.5F}};
  const Array<half> halves{context, std::vector{0.5}};
  static_assert(std::is_same_v<decltype(Array{floats * 0.1}), Array<float>>);
  static_assert(std::is_same_v<decltype(Array{halves * 0.1}), Array<half>>);
  static_assert(std::is_same_v<decltype(Array{halves + floats}), Array<float>>);
  static_assert(std::is_same_v<decltype(Array{bytes * floats}), Array<float>>);
  static_assert(std::is_same_v<decltype(Array{bytes / 255.0F}), Array<float>>);
  static_assert(std::is_same_v<decltype(Array{bytes / 255.0}), Array<double>>);
  static_assert(std::is_same_v<decltype(Array{bytes - 1}), Array<std::int64_t>>);
  static_assert(std::is_same_v<decltype(Array{floats > 1}), Array<std::uint8_t>>);

  const Array<std::uint64_t> huge{context, {UINT64_MAX, 9}};
  CHECK(where(huge > 10, huge / 2, huge / UINT64_MAX).to_vector() ==
        std::vector<std::uint64_t>{INT64_MAX, 0});
}

TEST_CASE("an expression outlives its operands and their Context") {
  const auto doubled = [] {
    const Context context = own_context();
    return Array<float>{context, {1, 2}} * 2;
  }();
  Array<float> result;
  result = doubled;
  CHECK(result.to_vector() == std::vector<float>{2, 4});
  result = 3;
  CHECK(result.to_vector() == std::vector<float>{3, 3});
}

TEST_CASE("empty arrays need no kernel", "[oclgrind]") {
  const Context context = own_context();
  Array<float> none{context, std::vector<float>{}, 5};
  CHECK(exp(none).to_vector().empty());
  CHECK(row_argmax(none).to_vector().empty());
  detail::wait_for(none.assign(none + 1));
  CHECK(programs_built(context) == 0);
}

TEST_CASE("a bad assignment is refused before anything is built or run") {
  const Context context = own_context();
  Array<float> a{context, {1, 2, 3, 4}};
  Array<float> foreign{Context{}, {1, 2, 3, 4}};
  CHECK_THROWS_WITH(a + a.reshape(2), ContainsSubstring("4 x 1 and 2 x 2"));
  CHECK_THROWS_WITH(a = -a.slice_rows(0, 3), ContainsSubstring("result of 3 x 1"));
  CHECK_THROWS_WITH(a + foreign, ContainsSubstring("another Context"));
  CHECK_THROWS_WITH(foreign = -a, ContainsSubstring("another Context"));
  CHECK_THROWS_WITH(a.slice_rows(1, 3) = -a.slice_rows(0, 3), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH(a -= a.slice_rows(0, 1), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH(a.slice_rows(0, 2) = row_sum(a.reshape(2)), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH((Array<half>{context, a.buffer(), {.rows = 4}} = -a), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH(a = -Array<float>{}, ContainsSubstring("never given a value"));

  const auto view_of = [&](cl_mem_flags flags) {
    return Array<float>{context, detail::make_buffer(*detail::device_of(context), 16, flags), {.rows = 4}};
  };
  CHECK_THROWS_WITH(view_of(CL_MEM_READ_ONLY) = -a, ContainsSubstring("CL_MEM_READ_ONLY"));
  CHECK_THROWS_WITH(a = -view_of(CL_MEM_WRITE_ONLY), ContainsSubstring("CL_MEM_WRITE_ONLY"));
  CHECK(programs_built(context) == 0);
  CHECK(a.to_vector() == std::vector<float>{1, 2, 3, 4});
}

TEST_CASE("threads share one Context's array kernels", "[threads]") {
  const Context context = own_context();
  std::vector<std::future<std::int64_t>> totals;
  totals.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    totals.push_back(std::async(std::launch::async, [&context, thread] {
      Array<int> counts{context, std::vector<int>(100'000), 100'000};
      for (int step = 0; step < 20; ++step) counts += thread;
      return row_sum(counts).to_vector().front();
    }));
  }
  for (std::int64_t thread = 0; auto& total : totals) CHECK(total.get() == 2'000'000 * thread++);
  CHECK(programs_built(context) == 2);
}

// Hidden, since it needs 9 GB: run it by name.
TEST_CASE("arrays past 2^32 elements", "[.]") {
  const Context& context = shared_context();
  const std::size_t size = (std::size_t{1} << 32U) + 4099;
  Array<std::uint8_t> ones{context, Shape{1, size}};
  ones = 1;
  ones.slice_columns(size - 2, 1) = 5;
  ones += 1;
  CHECK(row_sum(ones).to_vector().front() == 2 * size + 4);
  CHECK(row_argmax(ones).to_vector().front() == static_cast<std::int64_t>(size - 2));
  const Array<std::uint8_t> each = row_max(ones.reshape(1));
  CHECK(each.slice_rows(size - 3, 3).to_vector() == std::vector<std::uint8_t>{2, 6, 2});
}

}  // namespace lamina::test
