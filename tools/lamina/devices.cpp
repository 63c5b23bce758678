// `lamina devices`: the OpenCL devices, and which of them the other commands use.
#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <vector>

#include <lamina/lamina.hpp>

#include "commands.hpp"
#include "text.hpp"

namespace lamina::cli {
namespace {

void list_devices() {
  const std::vector<DeviceInfo> all = devices();
  if (all.empty()) find_device();  // It says what to install.
  std::vector<TextRow> rows{{"index", "kind", "name", "units", "memory", "double", "platform", "driver"}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const DeviceInfo& device = all[i];
    rows.push_back({cat(i), cat(name_of(device.kind)), device.name, cat(device.compute_units),
                    size_text(device.memory), device.has_double ? "yes" : "no", device.platform,
                    device.driver});
  }
  std::cout << aligned(rows, "rllrrlll");

  const std::size_t chosen = find_device();
  const char* const wanted = std::getenv("LAMINA_DEVICE");
  std::cout << "\nDevice " << chosen << " is the default"
            << (wanted == nullptr || *wanted == '\0' ? ".\n" : ", by LAMINA_DEVICE.\n");
}

}  // namespace

void add_devices_command(CLI::App& app) {
  app.add_subcommand("devices", "List the OpenCL devices")->callback(list_devices);
}

}  // namespace lamina::cli
