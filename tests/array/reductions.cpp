#include <algorithm>
#include <numeric>

#include "array/helpers.hpp"

namespace lamina::test {
namespace {

/// Short rows, rows with ragged edges, and rows long enough to be cut into pieces.
constexpr std::array<Shape, 7> awkward_shapes{
    {{1, 1}, {700, 3}, {67, 29}, {33, 70}, {5, 253}, {2, 4099}, {1, 70'001}}};

template <class T, class Result, class Right>
void check_rows(const std::vector<T>& values, std::size_t width, const std::vector<Result>& results,
                const Right& right_for) {
  std::vector<Result> right;
  for (std::size_t first = 0; first < values.size(); first += width)
    right.push_back(static_cast<Result>(right_for(std::span(values).subspan(first, width))));
  INFO("rows of " << width);
  CHECK(results == right);
}

}  // namespace

TEST_CASE("integer sums are exact at every shape", "[oclgrind]") {
  const Context context = context_of_each_kind();
  for (const Shape shape : awkward_shapes) {
    const auto values = uniform<std::uint32_t>(shape.rows * shape.width, 0, 4e9);
    check_rows(values, shape.width, row_sum(Array{context, values, shape.width}).to_vector(),
               [](auto row) { return std::accumulate(row.begin(), row.end(), std::uint64_t{0}); });
  }
  CHECK(programs_built(context) == 2);
}

TEST_CASE("a short row of bytes adds up on a GPU whose work-groups hold one work-item", "[oclgrind]") {
  const Context context = own_context();
  detail::device_of(context)->facts.kind = DeviceKind::gpu;
  detail::device_of(context)->facts.largest_group = 1;
  const Array ones{context, std::vector<std::uint8_t>(126, 1), 63};
  CHECK(row_sum(ones).to_vector() == std::vector<std::uint64_t>{63, 63});
}

TEST_CASE("argmax finds the first of equals at every shape", "[oclgrind]") {
  const Context context = context_of_each_kind();
  for (const Shape shape : awkward_shapes) {
    const auto levels = uniform<int>(shape.rows * shape.width, -static_cast<double>(shape.width) / 3 - 3, -1);
    check_rows(levels, shape.width, row_argmax(Array<float>{context, levels, shape.width}).to_vector(),
               [](auto row) { return std::max_element(row.begin(), row.end()) - row.begin(); });
  }
}

TEST_CASE("an expression of views reduces into a view", "[oclgrind]") {
  const Context context = context_of_each_kind();
  const auto values = uniform<std::int16_t>(std::size_t{5} * 301, -999, 999);
  const Array<std::int16_t> all{context, values, 301};
  const Array<int> results{context, std::vector<int>(10, -7), 2};
  for (const std::size_t shift : {std::size_t{1}, std::size_t{16}}) {
    results.slice_columns(1, 1) = row_min(all.slice_columns(3, 200) * all.slice_columns(3 + shift, 200));
    check_rows(values, 301, results.slice_columns(1, 1).to_vector(), [&](auto row) {
      int least = INT32_MAX;
      for (std::size_t i = 3; i < 203; ++i) least = std::min<int>(least, row[i] * row[i + shift]);
      return least;
    });
  }
  CHECK(results.slice_columns(0, 1).to_vector() == std::vector<int>(5, -7));
}

TEST_CASE("sums of pixels do not overflow") {
  const Context context = context_of_each_kind();
  const auto total = [&](auto pixel, std::size_t count) {
    return row_sum(Array{context, std::vector(count, pixel), count}).to_vector().front();
  };
  CHECK(total(std::uint8_t{255}, 90'000) == 22'950'000);
  CHECK(total(std::uint8_t{255}, 20'000'001) == 5'100'000'255);
  CHECK(total(std::uint32_t{UINT32_MAX}, 90'000) == 386'547'056'550'000);
}

TEST_CASE("real sums do not lose digits with their length") {
  const Context context = context_of_each_kind();
  const std::vector<float> some = uniform(4'649, 0.1, 0.2);
  std::vector<float> values;
  while (values.size() < 9'999'999) values.insert(values.end(), some.begin(), some.end());
  const auto right = [&](std::size_t) { return std::accumulate(values.begin(), values.end(), 0.0); };
  CHECK(worst_error(row_sum(Array{context, values, values.size()}).to_vector(), right) < 1e-7);

  Array<float> special{context, std::vector<float>(300, 1), 100};
  special.slice_columns(50, 1).write({infinity, nan_value, 1});
  const std::array<float, 3> sums{infinity, nan_value, 100};
  CHECK(worst_error(row_sum(special).to_vector(), [&](std::size_t i) { return sums[i]; }) == 0);
}

TEST_CASE("half adds in float", "[oclgrind]") {
  const Context& context = shared_context();
  const auto row_of = [&](std::size_t count, float value) {
    return Array<half>{context, std::vector(count, value), count};
  };
  CHECK(row_sum(row_of(4096, 1)).to_vector() == std::vector<float>{4096});
  CHECK(Array<half>{row_mean(row_of(1024, 100))}.to_vector().front() == 100);
}

TEST_CASE("the mean of integers takes the precision of its target") {
  const Context context = own_context();
  const Array<int> values{context, {1, 2, 2, -4, -4, 0}, 3};
  const auto right = [](std::size_t i) { return i == 0 ? 5.0 / 3 : -8.0 / 3; };
  if (context.device().has_double) CHECK(worst_error(row_mean(values).to_vector(), right) < 1e-15);
  detail::device_of(context)->facts.has_double = false;
  CHECK(worst_error(Array<float>{row_mean(values)}.to_vector(), right) < 3e-7);
}

TEST_CASE("NaN wins its row, and only its row", "[oclgrind]") {
  const Context context = context_of_each_kind();
  // Wide enough to be cut into pieces.
  const std::size_t width = is_simulated() ? 33'001 : 80'001;
  const std::size_t first_nan = width / 2 + 3;
  std::vector<float> values(3 * width, -infinity);
  values[width + 5] = infinity;
  values[width + first_nan] = values[width + first_nan + 1] = values[2 * width - 1] = nan_value;
  values[3 * width - 1] = -1;
  const Array<float> rows{context, values, width};
  std::vector<std::size_t> columns(3);
  Array{row_argmax(rows)}.read(columns);
  CHECK(columns == std::vector<std::size_t>{0, first_nan, width - 1});
  const std::array<float, 3> greatest{-infinity, nan_value, -1};
  CHECK(worst_error(row_max(rows).to_vector(), [&](std::size_t i) { return greatest[i]; }) == 0);
  CHECK(worst_error(row_min(-rows).to_vector(), [&](std::size_t i) { return -greatest[i]; }) == 0);
}

TEST_CASE("unsigned integers compare as unsigned") {
  const Context& context = shared_context();
  std::vector<std::uint32_t> values(100, 3'000'000'000);
  values[77] = 5;
  CHECK(row_min(Array{context, values, 100}).to_vector().front() == 5);
}

TEST_CASE("a reduction is an operand, and reuses its target") {
  const Context& context = shared_context();
  const Array<float> x{context, {1, 3, 2, 6}, 2};
  CHECK((x - row_sum(x)).to_vector() == std::vector<float>{-3, -1, -6, -2});

  Array<float> sums{context, Shape{2}};
  const std::size_t buffers = detail::device_of(context)->buffers_created;
  sums = row_sum(x);
  CHECK(detail::device_of(context)->buffers_created == buffers);
  CHECK(sums.to_vector() == std::vector<float>{4, 8});

  CHECK(row_sum(x.slice_columns(1, 0)).to_vector() == std::vector<float>{0, 0});
  CHECK_THROWS_WITH(sums = row_max(x.slice_columns(1, 0)), ContainsSubstring("width 0"));
  CHECK_THROWS_WITH(sums = row_sum(x.reshape(4)), ContainsSubstring("result of 1 x 1"));
}

}  // namespace lamina::test
