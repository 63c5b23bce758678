// Finding a form of the sums over the rows that works on the device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/base/random.hpp>
#include <lamina/plan/plan_builder.hpp>
#include <lamina/train/device/buffers.hpp>
#include <lamina/train/device/sum_shapes.hpp>

namespace lamina::detail::row_sums {

/// Whether `launch` gets one tile right, bias and all. Its inputs are small whole numbers, so every sum is
/// exact.
inline bool sums_rightly(Device& device, Precision precision, const Shape& shape, const Launch& launch) {
  const std::size_t rows = 5 * shape.slab_rows + 3;
  const std::size_t width = shape.tile;
  const std::size_t lines = width - 3;
  const std::size_t columns = width - 1;
  std::vector<double> values((2 * rows + 1) * width);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(random_bits(1, i) % 15) - 7;
  std::vector<double> expected((lines + 1) * width);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t line = 0; line <= lines; ++line) {
      const double x = line < lines ? values[row * width + line] : 1;
      for (std::size_t i = 0; i < columns; ++i)
        expected[line * width + i] += x * values[(rows + row) * width + i];
    }
  }

  const auto upload = [&](const std::vector<double>& numbers, ElementType type) {
    const Numbers converted{elements_of(numbers), type};
    return make_constant_buffer(device, {converted.elements().data, numbers.size() * size_of(type)});
  };
  const std::array<cl_uint, 12> task{0,
                                     0,
                                     to_uint(width),
                                     to_uint(lines),
                                     to_uint(rows * width),
                                     to_uint(width),
                                     to_uint(columns),
                                     0,
                                     to_uint(width),
                                     0,
                                     to_uint(lines * width),
                                     0};
  const DeviceBuffer tasks = make_constant_buffer(device, std::as_bytes(std::span{task}));
  const DeviceBuffer inputs = upload(values, precision.storage);
  const DeviceBuffer one = upload({1}, precision.real());
  const ZeroedBuffer sums{device, precision.real(), expected.size()};
  const ZeroedBuffer unused{device, ElementType::int32, 4};
  BoundLaunch bound{device, launch};
  ArgumentCursor cursor = bound.supply("rows");
  cursor.set(to_uint(rows), inputs(), cl_ulong{0}, one(), cl_ulong{0}, 0U, 0U, 0U, 0U);
  set_reals(cursor, std::array{1.0}, precision.real());
  cursor.set(0U, 1U, 1U, tasks(), tasks(), inputs(), one(), unused.buffer(), sums.buffer(), unused.buffer());
  bound.enqueue_grid(device.queue, {1, shape.group()});
  const std::vector<std::byte> bytes = sums.read(device, sums.bytes());
  std::vector<double> got(expected.size());
  read_elements({bytes.data(), got.size(), precision.real()}, got.data());
  return got == expected;
}

/// What speaks against `shape`; empty if nothing does. A vendor kernel must be right once on each device.
inline std::string fault_of(Device& device, const Problem& problem, const Shape& shape) {
  const Launch made = launch(problem, shape);
  if (const std::string_view lack = lack_for(device, made, shape.tensor_cores); !lack.empty())
    return cat("needs ", lack, " than the device allows it");
  const std::string key = self_check_key({made.source.text});
  if (!shape.tensor_cores || device.results.recall(key)) return {};
  try {
    if (!sums_rightly(device, problem.precision, shape, made)) return "gave wrong sums";
  } catch (const DeviceError& error) {
    return cat("failed in its trial: ", error.what());
  }
  device.results.record(key, "passed");
  return {};
}

/// The fastest choice that works, unless `forced` names another. `notes` learns why any was passed over.
inline Choice working_choice(Device& device, const Problem& problem, const std::vector<Size>& sizes,
                             std::string_view forced, std::vector<std::string>& notes) {
  std::vector<Choice> all = choices(problem, sizes, !device.portable);
  std::stable_partition(all.begin(), all.end(),
                        [&](const Choice& choice) { return choice.shape->name() == forced; });
  std::exception_ptr first_failure;
  for (const Choice& choice : all) {
    try {
      const std::string fault = fault_of(device, problem, *choice.shape);
      if (fault.empty()) return choice;
      notes.push_back(cat(choice.shape->name(), ' ', fault));
    } catch (const BuildError& error) {
      notes.push_back(cat(choice.shape->name(), " did not build: ", error.what()));
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  give_up(device, first_failure);
}

}  // namespace lamina::detail::row_sums
