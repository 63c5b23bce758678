#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace lamina::detail {

/// The kernels that may be waiting on a device for their next row. Safe to share.
///
/// NVIDIA's driver lets all running kernels end before it allocates, frees or loads a program, so
/// `make_buffer`, `DeviceBuffer` and `make_kernel` stop them first. Each starts again with its next row.
class Residents {
 public:
  /// A word in host memory that a kernel watches. It ends when the word has its greatest value.
  using Signal = std::atomic<std::uint64_t>;

  /// Lists a signal for as long as it lives.
  class Entry {
   public:
    Entry(Residents& residents, Signal& signal) : residents_(&residents), signal_(&signal) {
      const std::lock_guard lock{residents_->mutex_};
      residents_->signals_.push_back(signal_);
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const std::lock_guard lock{residents_->mutex_};
      std::erase(residents_->signals_, signal_);
    }

   private:
    Residents* residents_;
    Signal* signal_;
  };

  void stop() {
    const std::lock_guard lock{mutex_};
    for (Signal* signal : signals_) *signal = UINT64_MAX;
  }

 private:
  std::mutex mutex_;
  std::vector<Signal*> signals_;
};

}  // namespace lamina::detail
