// Sums and argmax of the same floats, from millions of short rows to a single one.
#include <algorithm>
#include <numeric>
#include <span>

#include "array/job.hpp"

namespace lamina::bench {
namespace {

constexpr std::size_t reduced_floats = 60'000'000;

template <class Reduce, class Right>
void add_row_case(const std::string& name, std::size_t width, Reduce reduce, Right right) {
  add_case(detail::cat("array/", name, '/', width, "/resident"), [=](Case& running) {
    static const std::vector<float> values = noise(reduced_floats, 4);
    const Array<float> rows{context(), values, width};
    Array results = reduce(rows);
    const auto right_at = [&](std::size_t row) {
      return right(std::span(values).subspan(row * width, width));
    };
    running.check(sampled_error(results.to_vector(), right_at), 1e-6);
    running.time_queued([&] { results = reduce(rows); });
  });
}

const Cases row_cases{[] {
  for (const std::size_t width : std::initializer_list<std::size_t>{4, 10, 100, 1000, reduced_floats}) {
    add_row_case(
        "row_sum", width, [](const Array<float>& rows) { return row_sum(rows); },
        [](auto row) { return std::accumulate(row.begin(), row.end(), 0.0); });
    add_row_case(
        "row_argmax", width, [](const Array<float>& rows) { return row_argmax(rows); },
        [](auto row) { return std::max_element(row.begin(), row.end()) - row.begin(); });
  }
}};

}  // namespace
}  // namespace lamina::bench
