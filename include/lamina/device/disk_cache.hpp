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
#include <lamina/device/private_folder.hpp>

namespace lamina::detail {

/// LAMINA_CACHE_DIR, else the user's cache folder; empty if there is neither.
inline std::filesystem::path default_cache_folder() {
  using Path = std::filesystem::path;
  if (Path chosen = environment("LAMINA_CACHE_DIR"); !chosen.empty()) return chosen;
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
/// bytes. Drivers can crash on a damaged binary, so nothing is returned unchecked. Entries are code that
/// will be run, so a folder that others can use is not trusted.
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
    if (!is_private_folder(folder_) || !std::filesystem::exists(path)) return std::nullopt;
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
    if (!folder_.empty()) make_private_folder(folder_);
    return is_private_folder(folder_);
  }

  void store(std::string_view key, std::string_view bytes) const try {
    const std::string heading = heading_of(key);
    // An entry beyond the limit would push out all the others, and then itself.
    if (heading.size() + bytes.size() > byte_limit_ || !prepare()) return;
    const std::string body = cat(heading, bytes);
    AtomicFile file{path_of(heading)};
    file.write(checksum_line(body));
    file.write(body);
    file.commit();
    evict();
  } catch (const std::runtime_error&) {
    // A full or read-only disk only costs the next process a build.
  }

  /// A place for the CrashMark of `key`; empty if there is none.
  [[nodiscard]] std::filesystem::path mark_path(std::string_view key) const {
    return prepare() ? path_of(heading_of(key)).replace_extension(".building") : std::filesystem::path{};
  }

 private:
  static std::string checksum_line(std::string_view body) { return cat(stable_hash(body), '\n'); }

  [[nodiscard]] std::string heading_of(std::string_view key) const {
    return cat(scope_.size() + 1 + key.size(), '\n', scope_, '\n', key);
  }

  [[nodiscard]] std::filesystem::path path_of(std::string_view heading) const {
    return folder_ / cat(stable_hash(heading), ".entry");
  }

  /// Removes the least recently used entries until the rest fit the limit.
  void evict() const {
    std::multimap<std::filesystem::file_time_type, std::pair<std::filesystem::path, std::uintmax_t>> by_age;
    std::uintmax_t total = 0;
    std::error_code gone;  // Other processes rename and remove files meanwhile.
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{folder_}) {
      const std::uintmax_t size = entry.file_size(gone);
      if (gone) continue;
      total += size;
      by_age.emplace(entry.last_write_time(gone), std::pair{entry.path(), size});
    }
    for (auto oldest = by_age.begin(); oldest != by_age.end() && total > byte_limit_; ++oldest) {
      const auto& [path, size] = oldest->second;
      total -= size;
      std::filesystem::remove(path, gone);
    }
  }

  std::filesystem::path folder_;
  std::string scope_;
  std::size_t byte_limit_;
};

}  // namespace lamina::detail
