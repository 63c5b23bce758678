#include "helpers.hpp"

#include <vector>

namespace lamina::test {
namespace {

TEST_CASE("a large batch is right however many threads copy it", "[threads]") {
  const Watch watch{Pretence{}.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE})};
  const Context context = fresh_context();
  Network<float> net{context, tiny_model(), {.rows = many_rows, .copy_threads = 4}};
  CHECK(is_right(net, many_rows));
  CHECK(is_right(net, many_rows - 7));
  CHECK_ERROR((Network<float>{context, tiny_model(), {.copy_threads = 65}}), ArgumentError, "64 at most");
}

bool stays_right(Network<float>& net, unsigned seed) {
  for (std::size_t call = 0; call < 40; ++call) {
    if (!is_right(net, call % 2 == 0 ? 1 : 3, seed)) return false;
  }
  return true;
}

TEST_CASE("threads share a cold Context, which builds each program once", "[threads]") {
  const auto use = [](const Context& context, unsigned seed) {
    Network<float> net{context, tiny_model(seed)};
    return stays_right(net, seed);
  };
  const Context alone = fresh_context({.cache_dir = ""});
  CHECK(use(alone, 1));
  const Context shared = fresh_context({.cache_dir = ""});
  check_on_threads([&](unsigned index) { return use(shared, index + 1); });
  CHECK(detail::device_of(shared)->programs.compiled() == detail::device_of(alone)->programs.compiled());
}

TEST_CASE("clones run, grow new plans and update on threads of their own", "[threads]") {
  const Network<float> original{shared_context(), tiny_model(1)};
  check_on_threads([&](unsigned index) {
    Network<float> net = original.clone();
    if (!stays_right(net, 1)) return false;
    net.update(tiny_model(index + 2));
    return stays_right(net, index + 2);
  });
}

TEST_CASE("threads send large batches through one queue at once", "[threads]") {
  const Network<float> original{shared_context(), tiny_model()};
  const std::vector<double> x = random_values<double>(many_rows * 4, 1);
  const std::vector<double> expected = reference(tiny_model(), x);
  check_on_threads([&](unsigned /*index*/) {
    return relative_error(original.clone().run(x), expected) <= tolerance<float>;
  });
}

}  // namespace
}  // namespace lamina::test
