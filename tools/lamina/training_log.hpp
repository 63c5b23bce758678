#pragma once

#include <cstddef>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include <lamina/train.hpp>

#include "interruption.hpp"
#include "progress_bar.hpp"
#include "table/output_file.hpp"

namespace lamina::cli {

/// Follows a run of training: the progress bar, the history file and interruptions.
class TrainingLog {
 public:
  /// `history` is a path, or empty for none.
  TrainingLog(const std::string& history, std::size_t epochs, bool validates)
      : epochs_(epochs),
        fills_standard_output_(!history.empty() && is_standard_output(history)),
        progress_(!fills_standard_output_ || !is_terminal(stdout)),
        heading_(validates ? "epoch,loss,validation_loss\n" : "epoch,loss\n") {
    if (!history.empty()) history_.emplace(history);
  }

  FitCallbacks start() {
    progress_.show_compiling();
    return {[this](const Epoch& epoch) { return record(epoch); }, [this](double done) { return show(done); }};
  }

  [[nodiscard]] std::size_t finished() const { return last_.number; }

  [[nodiscard]] std::string status() const {
    if (last_.number == 0) return cat("epoch 0 of ", epochs_);
    const auto digits = std::setprecision(4);
    return cat("epoch ", last_.number, " of ", epochs_, ", loss ", digits, last_.loss,
               last_.validation_loss ? cat(", validation loss ", digits, *last_.validation_loss) : "");
  }

  /// Where messages go without mixing with the history.
  [[nodiscard]] std::ostream& out() const { return fills_standard_output_ ? std::cerr : std::cout; }

  /// Call once the model is safe in the file `saved`.
  void close(const std::string& saved) {
    progress_.erase();
    if (!failure_.empty()) throw Error(cat(failure_, ". Training stopped there; its weights are in ", saved));
    if (!history_) return;
    history_->write(heading_);
    history_->commit();
  }

 private:
  bool record(const Epoch& epoch) {
    Interruptions::instance().defer();
    last_ = epoch;
    return (!history_ || write_history()) && show(0);
  }

  /// A failure ends the run, but must not cost its model.
  bool write_history() {
    try {
      history_->write(cat(std::exchange(heading_, ""), last_.number, ',', shortest(last_.loss),
                          last_.validation_loss ? ',' + shortest(*last_.validation_loss) : "", '\n'));
      history_->flush();
      return true;
    } catch (const ClosedPipe&) {
      history_.reset();
      std::cout.clear();
    } catch (const Error& error) {
      failure_ = error.what();
    }
    return false;
  }

  bool show(double done) {
    if (progress_.is_visible())
      progress_.update((static_cast<double>(last_.number) + done) / static_cast<double>(epochs_), status());
    return !Interruptions::instance().requested();
  }

  std::size_t epochs_;
  bool fills_standard_output_;
  ProgressBar progress_;
  std::optional<OutputFile> history_;
  /// Until it is written.
  std::string heading_;
  /// Why the history could not be written.
  std::string failure_;
  Epoch last_;
};

}  // namespace lamina::cli
