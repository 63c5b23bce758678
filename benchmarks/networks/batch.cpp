// Batches that are already on the device. networks_suite.py lists the same ones for PyTorch.
#include <cstddef>
#include <string>

#include "device_peers.hpp"
#include "timed_network.hpp"

namespace lamina::bench {
namespace {

struct Batch {
  std::string name;
  Chain chain;
  std::size_t rows;

  [[nodiscard]] const Workload& work() const {
    std::size_t weights = 0;
    for (std::size_t i = 1; i < chain.widths.size(); ++i) weights += chain.widths[i - 1] * chain.widths[i];
    if (weights > 10'000'000) require_gpu();
    return workload(chain);
  }
};

void add_precisions(const std::string& group, const Batch& batch, bool with_fast) {
  const std::string name = detail::cat(group, '/', batch.name);
  add_case(name + "/float/lamina",
           [=](Case& running) { time_network_queued<float>(running, batch.work(), {.rows = batch.rows}); });
  add_case(name + "/half/lamina",
           [=](Case& running) { time_network_queued<half>(running, batch.work(), {.rows = batch.rows}); });
  if (!with_fast) return;
  add_case(name + "/fast/lamina", [=](Case& running) {
    time_network_queued<float>(running, batch.work(), {.rows = batch.rows, .fast = true});
  });
}

/// A batch, and its neighbour of odd widths and rows. Fast mode has nothing to gain on one row.
void add_batch(const Batch& batch, const std::vector<std::size_t>& odd_widths, std::size_t odd_rows) {
  const Chain odd{batch.chain.name + "_odd", odd_widths, batch.chain.activation};
  add_precisions("batch", batch, batch.rows > 1);
  add_precisions("batch", {batch.name + "_odd", odd, odd_rows}, batch.rows > 1);
}

void add_portable(const Batch& batch) {
  add_case("portable/" + batch.name + "/lamina", [=](Case& running) {
    const Context portable{context().queue(), {.portable = true}};
    time_network_queued<float>(running, batch.work(), {.rows = batch.rows}, portable);
  });
#ifdef LAMINA_HAS_CLBLAST
  add_case("portable/" + batch.name + "/clblast", [=](Case& running) {
    time_peer_queued(running, batch.work(), ClblastChain{batch.work(), batch.rows});
  });
#endif
}

const Cases batch_cases{[] {
  const Batch square_4096{"square_4096", square, 4096};
  const Batch policy_4096{"policy", policy, 4096};
  const Batch wide_4096{"wide", wide, 4096};
  const Batch narrow_million{"narrow", narrow, 1'048'576};
  add_batch({"square_64", square, 64}, {500, 509, 515}, 61);
  add_batch(square_4096, {500, 509, 515}, 4001);
  add_batch(policy_4096, {47, 509, 251, 127, 13}, 4001);
  add_batch(wide_4096, {2039, 2053, 2029, 2050}, 4001);
  add_batch({"huge", huge, 1}, {8191, 8179, 8209, 8190}, 1);
  add_batch(narrow_million, {31, 61, 63, 59, 15}, 1'000'003);
  for (const Batch& batch : {square_4096, policy_4096, wide_4096, narrow_million}) add_portable(batch);
  for (std::size_t rows = 1; rows <= 16384; rows *= rows < 256 ? 2 : 4) {
    add_precisions("sweep", {detail::cat(rows), square, rows}, false);
  }
}};

}  // namespace
}  // namespace lamina::bench
