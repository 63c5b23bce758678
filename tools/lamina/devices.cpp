// `lamina devices`: the OpenCL devices, and which of them the other commands use.
#include <cstddef>
#include <iostream>
#include <vector>

#include <lamina/base/environment.hpp>
#include <lamina/device/discovery.hpp>
#include <lamina/lamina.hpp>

#include "commands.hpp"
#include "text.hpp"

namespace lamina::cli {
namespace {

void list_devices() {
  const std::vector<detail::DeviceFacts> all = detail::all_devices();
  // With no device, this says what to install.
  const detail::DeviceFacts& best = detail::choose_device(all, "");
  std::vector<TextRow> rows{{"index", "kind", "name", "units", "memory", "double", "platform", "driver"}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const DeviceInfo& device = all[i];
    rows.push_back({cat(i), cat(name_of(device.kind)), device.name, cat(device.compute_units),
                    size_text(device.memory), device.has_double ? "yes" : "no", device.platform,
                    device.driver});
  }
  std::cout << aligned(rows, "rllrrlll");

  const std::string wanted = detail::environment("LAMINA_DEVICE");
  const detail::DeviceFacts& chosen = wanted.empty() ? best : detail::choose_device(all, wanted);
  std::cout << "\nDevice " << &chosen - all.data() << " is the default"
            << (wanted.empty() ? ".\n" : ", by LAMINA_DEVICE.\n");
}

}  // namespace

void add_devices_command(CLI::App& app) {
  app.add_subcommand("devices", "List the OpenCL devices")->callback(list_devices);
}

}  // namespace lamina::cli
