#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "handles.hpp"

namespace lamina::c {
namespace {

std::string_view text_or_empty(const char* text) { return text == nullptr ? "" : text; }

bool are_alike(const DeviceInfo& a, const DeviceInfo& b) {
  return a.platform == b.platform && a.kind == b.kind && a.shares_host_memory == b.shares_host_memory;
}

std::size_t device_for_rank(std::string_view device, int rank) {
  if (rank < 0) throw ArgumentError("the local rank is " + std::to_string(rank) + "; count ranks from 0");
  const std::size_t chosen = find_device(device);
  const std::vector<DeviceInfo> all = devices();
  std::vector<std::size_t> alike;
  for (std::size_t step = 0; step < all.size(); ++step) {
    const std::size_t index = (chosen + step) % all.size();
    if (are_alike(all[index], all[chosen])) alike.push_back(index);
  }
  return alike[static_cast<std::size_t>(rank) % alike.size()];
}

}  // namespace
}  // namespace lamina::c

using namespace lamina::c;

lamina_status lamina_context_create(const char* device, lamina_context** context) {
  return create(context, "context", [&] { return lamina_context{lamina::Context{text_or_empty(device)}}; });
}

lamina_status lamina_context_create_for_rank(const char* device, int local_rank, lamina_context** context) {
  return create(context, "context", [&] {
    return lamina_context{lamina::Context{device_for_rank(text_or_empty(device), local_rank)}};
  });
}

lamina_status lamina_context_create_on_queue(cl_command_queue queue, lamina_context** context) {
  return create(context, "context",
                [&] { return lamina_context{lamina::Context{retained<cl::CommandQueue>(queue, "queue")}}; });
}

lamina_status lamina_context_device_name(const lamina_context* context, const char** name) {
  return guarded(
      [&] { *required(name, "name") = required(context, "context")->context.device().name.c_str(); });
}

void lamina_context_destroy(lamina_context* context) { delete context; }
