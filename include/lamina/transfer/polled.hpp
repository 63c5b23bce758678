#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include <lamina/execute/bound_launch.hpp>
#include <lamina/strategies/polled_launch.hpp>
#include <lamina/transfer/host_transfer.hpp>
#include <lamina/transfer/polling_client.hpp>

namespace lamina::detail {

/// Runs one row with one launch, or with none while its kernel is resident, and polls host memory for the
/// answer. It has a queue of its own.
class PolledTransfer final : public HostTransfer, PolledKernel {
 public:
  /// With an `idle` time above zero the kernel is resident: it stays until no row has come for that long.
  PolledTransfer(Device& device, const PolledLaunch& polled, WeightStore& weights,
                 std::chrono::nanoseconds idle)
      : queue_(device.new_queue()),
        mailbox_(queue_, make_host_buffer(device, tagged_words::bytes(polled.words)),
                 tagged_words::bytes(polled.words)),
        launch_(device, polled.launch, {&weights}),
        grid_(polled.launch.geometry.grid(1)),
        patience_(idle.count() > 0 ? static_cast<std::uint64_t>(idle.count()) : tagged_words::patience),
        request_(polled.request_bytes()),
        row_(polled.words),
        client_(mailbox_.memory(), *this, polled.input_words, output_words(polled),
                {.resident = idle.count() > 0, .inputs_in_launch = polled.inputs_in_request}) {
    launch_.supply("mailbox").set(mailbox_.buffer());
    for (const auto& [words, type] : polled.ports) {
      const std::span bytes = std::as_writable_bytes(std::span{row_}.subspan(words.first, words.count));
      ports_.push_back({bytes.data(), bytes.size() / size_of(type), type});
    }
    if (idle.count() > 0) resident_.emplace(device.residents, client_.mailbox().stop_signal());
  }

  ~PolledTransfer() override {
    try {
      client_.stop();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that has failed runs no kernel
    }
  }

  bool run(const HostCall& call, const TransferTarget& /*target*/) override {
    if (call.rows() > 1) {
      stop();
      return false;
    }
    call.copy_inputs(ports_);
    if (!client_.exchange(row_)) return false;
    call.copy_outputs(ports_);
    return true;
  }

  /// The outputs for one row, after which no kernel runs. Nothing if the kernel missed it.
  std::optional<PortValues> answer(const PortValues& inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) convert_elements(elements_of(inputs[i]), ports_[i]);
    const bool answered = client_.exchange(row_);
    client_.stop();
    if (!answered) return std::nullopt;
    PortValues outputs;
    for (const Elements& port : std::span{ports_}.subspan(inputs.size()))
      read_elements(as_const(port), outputs.emplace_back(port.size).data());
    return outputs;
  }

  /// A driver sets up a queue at its first launch, which takes a thousand times as long as a row.
  void warm_up() {
    client_.exchange(row_);
    client_.stop();
  }

  [[nodiscard]] std::size_t bytes() const override { return 2 * mailbox_.memory().size(); }
  [[nodiscard]] bool declines_bad_indices() const override { return true; }

  void stop() override {
    if (client_.is_running()) client_.stop();
  }

  /// A resident kernel has the old weights in its registers.
  void prepare(WeightUpdate& update) override {
    stop();
    launch_.prepare(update);
  }

  void describe(PlanReport& report) const override {
    report.transfer = resident_ ? Transfer::resident : Transfer::polled;
    if (client_.misses() == 0) return;
    report.notes.push_back(
        cat("the polled kernel missed ", client_.misses(),
            " rows, because the device was busy or an index was bad; they took a slower way"));
  }

 private:
  static std::vector<WordRange> output_words(const PolledLaunch& polled) {
    std::vector<WordRange> ranges;
    for (std::size_t i = polled.inputs; i < polled.ports.size(); ++i) ranges.push_back(polled.ports[i].words);
    return ranges;
  }

  void launch(const Mailbox& mailbox, std::span<const std::uint32_t> inputs) override {
    const RequestHeader header{mailbox.session(), patience_, mailbox.tag(), {}};
    std::memcpy(request_.data(), &header, sizeof header);
    if (request_.size() > sizeof header)
      std::memcpy(&request_[sizeof header], inputs.data(), inputs.size_bytes());
    launch_.supply("request").set_bytes(request_);
    launch_.enqueue_grid(queue_, grid_);
    queue_.flush();
  }

  void finish() override { queue_.finish(); }

  Queue queue_;
  MappedBuffer mailbox_;
  BoundLaunch launch_;
  Grid grid_;
  std::uint64_t patience_;
  Bytes request_;
  /// The words of the row, of which the ports' are used.
  std::vector<std::uint32_t> row_;
  std::vector<Elements> ports_;
  PollingClient client_;
  std::optional<Residents::Entry> resident_;
};

}  // namespace lamina::detail
