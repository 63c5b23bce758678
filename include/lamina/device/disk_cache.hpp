#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <lamina/base/environment.hpp>
#include <lamina/base/file.hpp>
#include <lamina/base/hash.hpp>

namespace lamina::detail {

/// LAMINA_CACHE_DIR, else the user's cache folder; empty if there is neither.
inline std::filesystem::path default_cache_folder() {
  using Path = std::filesystem::path;
  if (const Path chosen = environment("LAMINA_CACHE_DIR"); !chosen.empty()) return chosen;
#if defined(_WIN32)
  if (const Path local = environment("LOCALAPPDATA"); !local.empty()) return local / "lamina";
#elif defined(__APPLE__)
  if (const Path home = environment("HOME"); !home.empty()) return home / "Library/Caches/lamina";
#else
  if (const Path cache = environment("XDG_CACHE_HOME"); cache.is_absolute()) return cache / "lamina";
  if (const Path home = environment("HOME"); !home.empty()) return home / ".cache/lamina";
#endif
  return {};
}

/// Bytes by key, shared between processes. It never fails: whatever goes wrong is a miss.
///
/// An entry is the checksum of the rest and a newline, then the key's length and a newline, the key, and the
/// bytes. Drivers can crash on a damaged binary, so nothing is returned unchecked.
class DiskCache {
 public:
  /// `scope` is part of every key. An empty `folder` turns the cache off.
  DiskCache(const std::filesystem::path& folder, std::string scope, std::size_t byte_limit)
      : folder_(folder.empty() ? folder : folder / "format-1"),
        scope_(std::move(scope)),
        byte_limit_(byte_limit) {}

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const try {
    const std::string heading = heading_of(key);
    const std::filesystem::path path = path_of(heading);
    if (!is_private() || !std::filesystem::exists(path)) return std::nullopt;
    const std::string entry = read_file(path);
    const std::string_view body = std::string_view{entry}.substr(entry.find('\n') + 1);
    if (!entry.starts_with(checksum_line(body)) || !body.starts_with(heading)) return std::nullopt;
    std::error_code read_only;
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), read_only);
    return std::string{body.substr(heading.size())};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }

  /// Whether `store` has anywhere to write, which it makes if need be.
  [[nodiscard]] bool prepare() const {
    std::error_code failure;
    if (!folder_.empty() && std::filesystem::create_directories(folder_, failure)) {
      std::filesystem::permissions(folder_, std::filesystem::perms::owner_all, failure);
    }
    return is_private();
  }

  void store(std::string_view key, std::string_view bytes) const try {
    if (!prepare()) return;
    const std::string heading = heading_of(key);
    const std::string body = cat(heading, bytes);
    AtomicFile file{path_of(heading)};
    file.write(checksum_line(body));
    file.write(body);
    file.commit();
    evict();
  } catch (const std::runtime_error&) {
    // A full or read-only disk only costs the next process a build.
  }

 private:
  static std::string checksum_line(std::string_view body) { return cat(stable_hash(body), '\n'); }

  [[nodiscard]] std::string heading_of(std::string_view key) const {
    return cat(scope_.size() + 1 + key.size(), '\n', scope_, '\n', key);
  }

  [[nodiscard]] std::filesystem::path path_of(std::string_view heading) const {
    return folder_ / cat(stable_hash(heading), ".entry");
  }

  /// Entries are code that will be run, so a folder that others can use is not trusted.
  [[nodiscard]] bool is_private() const {
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(folder_, failure);
#ifndef _WIN32
    using enum std::filesystem::perms;
    if ((status.permissions() & (group_all | others_all)) != none) return false;
#endif
    return std::filesystem::is_directory(status);
  }

  /// Removes the least recently used entries until the rest fit the limit.
  void evict() const {
    std::multimap<std::filesystem::file_time_type, std::filesystem::path> by_age;
    std::uintmax_t total = 0;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{folder_}) {
      total += entry.file_size();
      by_age.emplace(entry.last_write_time(), entry.path());
    }
    for (auto oldest = by_age.begin(); oldest != by_age.end() && total > byte_limit_; ++oldest) {
      total -= std::filesystem::file_size(oldest->second);
      std::filesystem::remove(oldest->second);
    }
  }

  std::filesystem::path folder_;
  std::string scope_;
  std::size_t byte_limit_;
};

}  // namespace lamina::detail
