// exp, a + b and sin(a) * cos(b), from a thousand values to a hundred million.
#include <cmath>
#include <type_traits>

#include "array/job.hpp"

namespace lamina::bench {
namespace {

// Each formula serves numbers and arrays alike.
struct Exp {
  static constexpr bool binary = false;
  static auto of(const auto& a, const auto& /*b*/) {
    using std::exp;
    return exp(a);
  }
};

struct Add {
  static constexpr bool binary = true;
  static auto of(const auto& a, const auto& b) { return a + b; }
};

struct SinCos {
  static constexpr bool binary = true;
  static auto of(const auto& a, const auto& b) {
    using std::cos;
    using std::sin;
    return sin(a) * cos(b);
  }
};

template <class T, class Formula>
struct Elementwise {
  static constexpr double tolerance = std::is_same_v<T, float> ? 3e-7 : 1e-15;

  explicit Elementwise(std::size_t size)
      : a(noise<T>(size, 1, 10)), b(noise<T>(Formula::binary ? size : 0, 2, 10)), c(size) {}

  [[nodiscard]] T second(std::size_t i) const { return Formula::binary ? b[i] : 0; }

  void loop() {
    for (std::size_t i = 0; i < c.size(); ++i) c[i] = Formula::of(a[i], second(i));
  }

  [[nodiscard]] double error() const {
    return sampled_error(c, [this](std::size_t i) { return Formula::of(double{a[i]}, double{second(i)}); });
  }

  struct OnDevice {
    Elementwise& host;
    Array<T> a{context(), Shape{host.a.size()}};
    Array<T> b{context(), Shape{host.b.size()}};
    Array<T> c{context(), Shape{host.c.size()}};

    void upload() {
      a.write(host.a);
      b.write(host.b);
    }
    void compute() { c = Formula::of(a, b); }
    void download() const { c.read(host.c); }
  };

  std::vector<T> a;
  std::vector<T> b;
  std::vector<T> c;
};

/// The mean time of 200,000 calls on one set-up.
template <class T>
void add_repeated_exp(const std::string& name, Shape shape) {
  add_case(detail::cat("array/repeated/", name), [shape](Case& running) {
    const std::vector<T> values = noise<T>(shape.rows * shape.width, 1, 10);
    const Array<T> x{context(), values, shape.width};
    Array<T> y = exp(x);
    running.check(sampled_error(y.to_vector(), [&](std::size_t i) { return std::exp(double{values[i]}); }),
                  Elementwise<T, Exp>::tolerance);
    if (Case::spell() == 0) return;
    constexpr int calls = 200'000;
    const double seconds = seconds_of([&] {
      for (int call = 1; call <= calls; ++call) {
        y = exp(x);
        if (call % 1000 == 0) context().finish();
      }
    });
    running.set_seconds(seconds / calls);
  });
}

const Cases elementwise_cases{[] {
  for (const std::size_t size : {1000U, 10'000U, 100'000U, 1'000'000U, 9'999'999U, 100'000'000U}) {
    add_job<Elementwise<float, Exp>>("exp_float", size);
    if (size < 100'000'000) add_job<Elementwise<double, Exp>>("exp_double", size);
    add_job<Elementwise<float, Add>>("add", size);
    add_job<Elementwise<float, SinCos>>("sin_cos", size);
  }
  add_repeated_exp<float>("float_vector", {1000, 1});
  add_repeated_exp<float>("float_matrix", {100, 100});
  add_repeated_exp<double>("double_vector", {1000, 1});
  add_repeated_exp<double>("double_matrix", {100, 100});
}};

}  // namespace
}  // namespace lamina::bench
