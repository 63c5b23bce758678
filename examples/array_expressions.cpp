// a + b and sin(a) * cos(b). Each is one kernel, which serves every size.
#include <cmath>
#include <cstddef>
#include <iostream>
#include <vector>

#include <lamina/lamina.hpp>

int main() {
  const lamina::Context context;
  std::cout << context.device().name << '\n';

  for (const std::size_t size : {1'000'000U, 9'999'999U, 100'000'000U}) {
    std::vector<float> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<float>(i % 1000) / 100;
    const lamina::Array<float> a{context, values};
    const lamina::Array<float> b = 1 - a;

    lamina::Array<float> c = a + b;
    const float mean = row_mean(c.reshape(size)).to_vector().front();

    c = sin(a) * cos(b);  // into the same memory
    const float last = c.slice_rows(size - 1, 1).to_vector().front();

    std::cout << size << " values: a + b has the mean " << mean << "; sin(a) * cos(b) ends in " << last
              << ", and on the host in " << std::sin(values.back()) * std::cos(1 - values.back()) << '\n';
  }
}
