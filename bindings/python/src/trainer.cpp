#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "numpy.hpp"

namespace lamina::python {

static Loss loss_named(std::string_view name) {
  using enum Loss;
  return named<Loss>(name, "loss",
                     {{"mean_squared_error", mean_squared_error},
                      {"mean_absolute_error", mean_absolute_error},
                      {"huber", huber},
                      {"cross_entropy", cross_entropy},
                      {"binary_cross_entropy", binary_cross_entropy}});
}

static void make_trainer(AnyTrainer* self, const ModelSource& source, const DeviceChoice& device,
                         nb::handle precision, std::string_view loss,
                         const std::optional<Optimizer>& optimizer, std::size_t batch_rows, bool shuffle,
                         std::uint64_t seed, const std::string& output, bool fast, double tune_seconds) {
  const Model model = model_of(source);
  const Context context = context_of(device);
  const ElementType type =
      precision.is_none() ? std::max(model.precision(), ElementType::float32) : element_type(precision);
  const TrainerOptions options{.loss = loss_named(loss),
                               .optimizer = optimizer.value_or(Adam{}),
                               .batch_rows = batch_rows,
                               .shuffle = shuffle,
                               .seed = seed,
                               .output = output,
                               .fast = fast,
                               .tune_seconds = tune_seconds};
  without_gil([&] { new (self) AnyTrainer{context, model, type, options}; });
}

/// Calls `upload(x, y)` with two spans. Only their flat sizes reach the Trainer, so the shapes are checked
/// here.
template <class Upload>
static void upload_examples(const AnyTrainer& trainer, nb::handle inputs, nb::handle targets,
                            const Upload& upload) {
  const ReadArray x = numbers_of(inputs, "x");
  const ReadArray y = numbers_of(targets, "y");
  const nb::gil_scoped_release release;
  const std::size_t rows = x.rows(trainer.input_width(), "x");
  if (y.array.ndim() == 0 || y.array.shape(0) != rows)
    throw ArgumentError(
        cat("\"y\" has the shape ", y.shape(), ", and \"x\" has ", rows, " rows; pass a target for each"));
  const auto span_of = []<class T>(const ReadArray& host, T /*element*/) {
    return std::span{static_cast<const T*>(host.array.data()), host.array.size()};
  };
  detail::visit_type(x.type, [&](auto feature) {
    detail::visit_type(y.type, [&](auto target) { upload(span_of(x, feature), span_of(y, target)); });
  });
}

/// Python handles a signal only when asked, so each callback asks. An exception ends the run as `false` does,
/// which leaves the Trainer at a finished epoch, and is raised afterwards.
static std::vector<Epoch> fit(AnyTrainer& self, std::size_t epochs, nb::handle on_epoch) {
  std::exception_ptr raised;
  const auto goes_on = [&](const Epoch* finished) {
    const nb::gil_scoped_acquire acquire;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (finished == nullptr || on_epoch.is_none()) return true;
      const nb::object answer = on_epoch(Epoch{*finished});
      return answer.is_none() || static_cast<bool>(nb::bool_(answer));
    } catch (const nb::python_error&) {
      raised = std::current_exception();
      return false;
    }
  };
  const FitCallbacks callbacks{.on_epoch = [&](const Epoch& epoch) { return goes_on(&epoch); },
                               .on_progress = [&](double /*share*/) { return goes_on(nullptr); }};
  std::vector<Epoch> history = without_gil([&] { return self.fit(epochs, callbacks); });
  if (raised) std::rethrow_exception(raised);
  return history;
}

static void bind_optimizers(nb::module_& module) {
  nb::class_<Adam>(module, "Adam", "Adam, with bias correction and AdamW's weight decay.")
      .def(nb::init<double, double, double, double, double>(), "rate"_a = Adam{}.rate,
           "beta1"_a = Adam{}.beta1, "beta2"_a = Adam{}.beta2, "epsilon"_a = Adam{}.epsilon,
           "weight_decay"_a = 0.0);
  nb::class_<Rprop>(module, "Rprop", "Resilient backpropagation: each weight has a step of its own.")
      .def(nb::init<double, double, double, double, double>(), "first_step"_a = Rprop{}.first_step,
           "grow"_a = Rprop{}.grow, "shrink"_a = Rprop{}.shrink, "smallest_step"_a = Rprop{}.smallest_step,
           "largest_step"_a = Rprop{}.largest_step);
  nb::class_<Backprop>(module, "Backprop", "Gradient descent with momentum.")
      .def(nb::init<double, double, double>(), "rate"_a = Backprop{}.rate, "momentum"_a = Backprop{}.momentum,
           "weight_decay"_a = 0.0);
  nb::class_<Manhattan>(module, "Manhattan", "A fixed step against the gradient's sign.")
      .def(nb::init<double>(), "step"_a = Manhattan{}.step);
}

static std::string describe(const Epoch& epoch) {
  const std::string validation =
      epoch.validation_loss ? cat(", validation loss ", static_cast<float>(*epoch.validation_loss)) : "";
  return cat("<epoch ", epoch.number, ": loss ", static_cast<float>(epoch.loss), validation, '>');
}

void bind_trainer(nb::module_& module) {
  bind_optimizers(module);
  nb::class_<Epoch>(module, "Epoch", "One finished epoch.")
      .def_ro("number", &Epoch::number, "Counts from 1, across all calls of fit.")
      .def_ro("loss", &Epoch::loss)
      .def_ro("validation_loss", &Epoch::validation_loss)
      .def("__repr__", [](const Epoch& self) { return describe(self); });

  nb::class_<AnyTrainer>(module, "Trainer", "Trains a model on a device, where the data stays.")
      .def("__init__", make_trainer, "model"_a, "device"_a = nb::none(), nb::kw_only(),
           "precision"_a = nb::none(), "loss"_a = "mean_squared_error", "optimizer"_a = nb::none(),
           "batch_rows"_a = 0, "shuffle"_a = true, "seed"_a = 0, "output"_a = "", "fast"_a = false,
           "tune_seconds"_a = 0.0,
           nb::sig("def __init__(self, model: Model | bytes | str | os.PathLike[str], "
                   "device: Context | int | str | None = None, *, precision: numpy.typing.DTypeLike | None = "
                   "None, "
                   "loss: str = 'mean_squared_error', "
                   "optimizer: Adam | Rprop | Backprop | Manhattan | None = None, batch_rows: int = 0, "
                   "shuffle: bool = True, seed: int = 0, output: str = '', fast: bool = False, tune_seconds: "
                   "float = 0.0) -> None"),
           "The default optimizer is Adam on batches of 128 rows; the others take all rows at once.")
      .def(
          "set_data",
          [](AnyTrainer& self, nb::handle x, nb::handle y) {
            upload_examples(self, x, y, [&](auto inputs, auto targets) { self.set_data(inputs, targets); });
          },
          "x"_a, "y"_a,
          nb::sig("def set_data(self, x: numpy.typing.ArrayLike, y: numpy.typing.ArrayLike) -> None"),
          "Uploads the rows to learn from. `y` has a row of targets, or a class number, for each.")
      .def(
          "set_validation",
          [](AnyTrainer& self, nb::handle x, nb::handle y) {
            upload_examples(self, x, y,
                            [&](auto inputs, auto targets) { self.set_validation(inputs, targets); });
          },
          "x"_a, "y"_a,
          nb::sig("def set_validation(self, x: numpy.typing.ArrayLike, y: numpy.typing.ArrayLike) -> None"),
          "As set_data, for rows whose loss is only measured.")
      .def("set_optimizer", &AnyTrainer::set_optimizer, "optimizer"_a, WithoutGil(),
           "For the epochs to come. An optimizer of the same kind keeps its state.")
      .def("fit", fit, "epochs"_a, "on_epoch"_a = nb::none(),
           nb::sig("def fit(self, epochs: int, on_epoch: collections.abc.Callable[[Epoch], bool | None] | "
                   "None = None)"
                   " -> list[Epoch]"),
           "Runs more epochs, until `on_epoch` returns False. Ctrl-C keeps the last finished epoch.")
      .def("model", &AnyTrainer::model, WithoutGil(), "The model with its present weights.");
}

}  // namespace lamina::python
