#pragma once

#include <cstddef>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>

#include <lamina/train.hpp>

#include "interruption.hpp"
#include "progress_bar.hpp"
#include "table/output_file.hpp"

namespace lamina::cli {

inline std::string epoch_text(const Epoch& epoch, std::size_t epochs) {
  if (epoch.number == 0) return cat("epoch 0 of ", epochs);
  const auto digits = std::setprecision(4);
  return cat("epoch ", epoch.number, " of ", epochs, ", loss ", digits, epoch.loss,
             epoch.validation_loss ? cat(", validation loss ", digits, *epoch.validation_loss) : "");
}

/// Follows a run of training: the progress bar, the history file and interruptions.
class TrainingLog {
 public:
  /// `history` is a path, or empty for none.
  explicit TrainingLog(const std::string& history)
      : fills_standard_output_(!history.empty() && is_standard_output(history)),
        progress_(!fills_standard_output_ || !is_terminal(stdout)) {
    if (!history.empty()) history_.emplace(history);
  }

  void start(std::size_t epochs) {
    epochs_ = epochs;
    progress_.show_compiling();
  }

  /// Returns whether to go on, as `show` does.
  bool record(const Epoch& epoch) {
    Interruptions::instance().defer();
    last_ = epoch;
    return (!history_ || write_history()) && show(0);
  }

  /// `done` is the share of the present epoch.
  bool show(double done) {
    if (progress_.is_visible())
      progress_.update((static_cast<double>(last_.number) + done) / static_cast<double>(epochs_),
                       epoch_text(last_, epochs_));
    return !Interruptions::instance().requested();
  }

  /// Where messages go without mixing with the history.
  [[nodiscard]] std::ostream& out() const { return fills_standard_output_ ? std::cerr : std::cout; }

  /// Call once the model is safe in the file `saved`.
  void close(const std::string& saved) {
    progress_.erase();
    if (!failure_.empty()) throw Error(cat(failure_, ". Training stopped there; its weights are in ", saved));
    if (!history_) return;
    if (last_.number == 0) history_->write(heading());
    history_->commit();
  }

 private:
  [[nodiscard]] std::string heading() const {
    return last_.validation_loss ? "epoch,loss,validation_loss\n" : "epoch,loss\n";
  }

  /// A failure ends the run, but must not cost its model.
  bool write_history() {
    try {
      history_->write(cat(last_.number == 1 ? heading() : "", last_.number, ',', shortest(last_.loss),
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

  std::size_t epochs_ = 0;
  bool fills_standard_output_;
  ProgressBar progress_;
  std::optional<OutputFile> history_;
  /// Why the history could not be written.
  std::string failure_;
  Epoch last_;
};

}  // namespace lamina::cli
