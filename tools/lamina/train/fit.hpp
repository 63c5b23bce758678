// What both forms of `lamina train` do once they have a Trainer with its data.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <system_error>

#include <lamina/onnx.hpp>

#include "file_uses.hpp"
#include "train/train_options.hpp"
#include "train/training_log.hpp"

namespace lamina::cli {

/// Finds out now, rather than after the run, whether a model can be saved at `path`.
inline void require_model_destination(const std::string& path) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path, absent);
  if (path == standard_stream || (exists(status) && !is_regular_file(status)))
    throw ArgumentError(cat("cannot save the model to ", path, "; name a plain file"));
  const OutputFile trial{path};
}

/// A very large model is saved as two files.
inline void claim_external_data(const Model& model, const std::string& path, FileUses& uses) {
  constexpr std::size_t surely_in_one_file = std::size_t{1} << 27U;  // 1 GiB of doubles
  if (model.parameter_count() > surely_in_one_file)
    uses.write(resolved(path).string() + ".data", "the trained model's external data");
}

struct FitPlan {
  std::size_t epochs = 0;
  /// Above 0: stop once the validation loss has not fallen for so many epochs, and take its best weights.
  std::size_t patience = 0;
  /// Makes the model to save from the one that was trained.
  std::function<Model(const Model&)> complete;
};

/// Returns the trained model that the saved one was made from.
inline Model fit_and_save(AnyTrainer& trainer, const FitPlan& plan, TrainingLog& log,
                          const std::string& path) {
  struct Best {
    Epoch epoch;
    Model model;
  };
  std::optional<Best> best;
  Epoch last;
  bool has_stalled = false;
  const auto on_epoch = [&](const Epoch& epoch) {
    last = epoch;
    if (plan.patience > 0 && (!best || epoch.validation_loss < best->epoch.validation_loss))
      best = Best{epoch, trainer.model()};
    has_stalled = best && epoch.number >= best->epoch.number + plan.patience;
    return log.record(epoch) && !has_stalled;
  };
  const auto save = [&] {
    Interruptions::instance().defer();
    Model model = best ? best->model : trainer.model();
    save_onnx(plan.complete(model), resolved(path));
    log.close(path);
    return model;
  };

  const auto start = std::chrono::steady_clock::now();
  log.start(plan.epochs);
  try {
    trainer.fit(plan.epochs, {on_epoch, [&log](double done) { return log.show(done); }});
  } catch (const DivergenceError& error) {
    save();
    throw Error(cat(error.what(), ". Those weights are in ", path));
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  Model model = save();
  log.out() << printable(cat(last.number < plan.epochs && !has_stalled ? "Interrupted. " : "", "Saved ", path,
                             " after ", duration_text(time.count()), ": ",
                             best ? epoch_text(best->epoch, last.number) : epoch_text(last, plan.epochs)))
            << '\n';
  return model;
}

}  // namespace lamina::cli
