#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include <lamina/device/disk_cache.hpp>

namespace lamina::detail {

/// What checks and tuning have learnt about a device, kept in memory and on disk. Safe to share.
class Findings {
 public:
  explicit Findings(const DiskCache& disk) : disk_(&disk) {}

  std::optional<std::string> recall(const std::string& question) {
    const std::lock_guard lock{mutex_};
    const auto [entry, is_new] = answers_.try_emplace(question);
    if (is_new) entry->second = disk_->load(question);
    return entry->second;
  }

  void record(const std::string& question, const std::string& answer) {
    const std::lock_guard lock{mutex_};
    answers_[question] = answer;
    disk_->store(question, answer);
  }

 private:
  const DiskCache* disk_;
  std::mutex mutex_;
  std::map<std::string, std::optional<std::string>> answers_;
};

}  // namespace lamina::detail
