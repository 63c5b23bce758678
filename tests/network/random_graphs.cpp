// Random graphs, widths and batches against the reference. LAMINA_TEST_ROUNDS=30 searches for longer.
#include <array>
#include <string>
#include <vector>

#include <lamina/choose/strategy_table.hpp>

#include "helpers.hpp"
#include "onnx/exact_chain.hpp"
#include "support/environment.hpp"
#include "support/kernels.hpp"
#include "support/random_graph.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

template <class T>
std::vector<std::string> kernels_of(const std::string& strategy, const Model& model, std::size_t rows,
                                    bool fast) {
  std::vector<std::string> kernels;
  for (const std::string& kernel : kernels_for<T>(model, rows, fast)) {
    if (kernel.starts_with(strategy + ':')) kernels.push_back(kernel);
  }
  return kernels;
}

/// Runs the first graph from `seed` on that `strategy` has a kernel for. False if it seems to have none.
template <class T, bool fast = false>
bool check_a_graph(const std::string& strategy, unsigned seed, std::size_t operations) {
  constexpr std::array<std::size_t, 6> batches{1, 2, 7, 33, 130, 301};
  for (const unsigned end = seed + 24; seed < end && device_has<T>(); ++seed) {
    const std::size_t rows = batches[seed % (is_simulated() ? 3 : batches.size())];
    const Model source = RandomGraph{seed, operations, is_simulated() ? 24U : 140U}.model();
    if (kernels_of<T>(strategy, source, rows, fast).empty()) continue;
    const Model model = saved_and_loaded(source);
    const std::vector<std::string> kernels = kernels_of<T>(strategy, model, rows, fast);
    if (kernels.empty()) continue;
    const std::string& kernel = kernels[seed / batches.size() % kernels.size()];
    INFO(kernel << ", seed " << seed << ", " << rows << " rows of " << name_of(detail::element_type_of<T>()));
    Network<T> net{shared_context(), model, {.rows = rows, .fast = fast, .strategy = kernel}};
    const PlanReport plan = net.plan(rows);
    INFO(detail::join(plan.notes, "\n"));
    CHECK(uses(plan, kernel));
    const Table inputs = sample_inputs(source, rows);
    // The file is in float, and so are the constants of the functions that it spells out.
    const Table expected = reference_answers(model, inputs);
    check_answers(expected, reference_answers(source, inputs), saved_tolerance);
    check_answers(answers(model, inputs, [&](const auto& from, const auto& to) { net.run(from, to); }),
                  expected, fast ? fast_tolerance : tolerance<T>);
    return true;
  }
  return false;
}

template <class T>
std::vector<double> answers_in(const ExactChain& chain) {
  return Network<T>{shared_context(), chain.model(), {.rows = chain.inputs().size() / 2}}.run(chain.inputs());
}

TEST_CASE("random files of mixed types and steps are exact in their own precision") {
  for (unsigned seed = 0; seed < 2 * test_rounds(); ++seed) {
    INFO("seed " << seed);
    const ExactChain chain{
        seed, 5, seed % 2 == 1 && device_has<double>() ? ElementType::float64 : ElementType::float32};
    const ElementType precision = chain.model().precision();
    const auto run = precision == ElementType::float16   ? answers_in<half>
                     : precision == ElementType::float32 ? answers_in<float>
                                                         : answers_in<double>;
    CHECK(run(chain) == chain.answers());
  }
}

TEST_CASE("random graphs are right under every strategy and type", "[oclgrind]") {
  // A round gives each strategy one of the types that it takes, so four rounds make every pair.
  constexpr std::array checks{check_a_graph<float>, check_a_graph<half>, check_a_graph<double>,
                              check_a_graph<float, true>};
  for (unsigned round = 0; round < test_rounds(); ++round) {
    for (unsigned i = 0; i < detail::strategies().size(); ++i) {
      const std::string strategy{detail::strategies()[i].name};
      bool ran = false;
      for (unsigned type = round + i; !ran && type < round + i + checks.size(); ++type) {
        ran = checks[type % checks.size()](strategy, 1009 * round + 101 * i, 2 + round % 5);
      }
      INFO(strategy);
      // Small work-groups rule out some strategies, and other hardware the vendors'.
      CHECK((ran || detail::strategies()[i].vendor || shared_context().device().largest_group < 256));
    }
  }
}

}  // namespace
}  // namespace lamina::test
