// What the opaque handles hold.
#pragma once

#include <lamina/lamina.h>

#include <utility>
#include <vector>

#include "boundary.hpp"

namespace lamina::c {

/// Ports as C reads them. They point into the originals.
class PortList {
 public:
  explicit PortList(const std::vector<Port>& ports) {
    labels_.reserve(ports.size());
    for (const Port& port : ports) {
      std::vector<const char*>& labels = labels_.emplace_back();
      for (const std::string& label : port.labels) labels.push_back(label.c_str());
      ports_.push_back({port.name.c_str(), port.width, c_type(port.type), labels.data(), labels.size()});
    }
  }

  void hand_out(const lamina_port** ports, std::size_t* count) const {
    *required(ports, "ports") = ports_.data();
    *required(count, "count") = ports_.size();
  }

 private:
  std::vector<std::vector<const char*>> labels_;
  std::vector<lamina_port> ports_;
};

}  // namespace lamina::c

struct lamina_context {
  lamina::Context context;
};

struct lamina_model {
  lamina::Model model;
};

struct lamina_network {
  lamina::Context context;
  lamina::AnyNetwork network;
  lamina::c::PortList inputs{network.inputs()};
  lamina::c::PortList outputs{network.outputs()};
};
