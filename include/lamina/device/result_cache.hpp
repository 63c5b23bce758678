#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include <lamina/device/disk_cache.hpp>

namespace lamina::detail {

/// What checks and tuning have learnt about a device, kept in memory and on disk. Safe to share.
class ResultCache {
 public:
  explicit ResultCache(const DiskCache& disk) : disk_(&disk) {}

  std::optional<std::string> recall(const std::string& key) {
    const std::lock_guard lock{mutex_};
    const auto [entry, is_new] = results_.try_emplace(key);
    if (is_new) entry->second = disk_->load(key);
    return entry->second;
  }

  void record(const std::string& key, const std::string& result) {
    const std::lock_guard lock{mutex_};
    results_[key] = result;
    disk_->store(key, result);
  }

 private:
  const DiskCache* disk_;
  std::mutex mutex_;
  std::map<std::string, std::optional<std::string>> results_;
};

}  // namespace lamina::detail
