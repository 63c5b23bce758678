// The cache on disk, apart from what is kept in it.
#include "helpers.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <string>

namespace lamina::test {
namespace {

namespace fs = std::filesystem;
using detail::DiskCache;

TEST_CASE("the disk cache gives back bytes for the same scope and key alone", "[host]") {
  const TempDir folder;
  const std::string bytes{"a\nb\0c", 5};
  DiskCache{folder.path(), "device", 1000}.store("key", bytes);
  CHECK(DiskCache{folder.path(), "device", 1000}.load("key") == bytes);
  CHECK(!DiskCache{folder.path(), "device", 1000}.load("other key"));
  CHECK(!DiskCache{folder.path(), "other device", 1000}.load("key"));
  const DiskCache off{"", "device", 1000};
  off.store("key", bytes);
  CHECK(!off.load("key"));
}

TEST_CASE("an entry that is cut short or has any bit flipped is a miss", "[host]") {
  const TempDir folder;
  const DiskCache cache{folder.path(), "device", 1000};
  cache.store("key", "bytes");
  const fs::path entry = files_under(folder.path()).at(0);
  const std::string whole = read_file(entry);
  std::size_t hits = 0;
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string flipped = whole;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << (bit % 8)));
    for (const std::string& damaged : {flipped, whole.substr(0, bit / 8)}) {
      write_file(entry, damaged);
      if (cache.load("key")) ++hits;
    }
  }
  CHECK(hits == 0);
  write_file(entry, whole);
  CHECK(cache.load("key") == "bytes");
}

TEST_CASE("beyond its limit the disk cache drops what was used least recently", "[host]") {
  const TempDir folder;
  const DiskCache cache{folder.path(), "device", 3500};
  const auto let_an_hour_pass = [&] {
    for (const fs::path& file : files_under(folder.path())) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours{1});
    }
  };
  for (const char* key : {"a", "b", "c"}) {
    cache.store(key, std::string(1000, *key));
    let_an_hour_pass();
  }
  CHECK(cache.load("a"));
  cache.store("d", std::string(1000, 'd'));
  CHECK(!cache.load("b"));
  for (const char* key : {"a", "c", "d"}) CHECK(cache.load(key));

  cache.store("larger than the limit", std::string(4000, 'x'));
  CHECK(!cache.load("larger than the limit"));
  CHECK(files_under(folder.path()).size() == 3);
}

TEST_CASE("the disk cache is private to its user, and trusts no folder that is not", "[host]") {
  const TempDir folder;
  const DiskCache cache{folder / "new/lamina", "device", 1000};
  const mode_t previous = umask(0);
  cache.store("key", "bytes");
  umask(previous);
  const fs::path entries = files_under(folder.path()).at(0).parent_path();
  CHECK(fs::status(entries).permissions() == fs::perms::owner_all);

  SECTION("others may write") { fs::permissions(entries, fs::perms::others_write, fs::perm_options::add); }
  SECTION("it is someone else's") {
    if (chown(entries.c_str(), geteuid() + 1, getegid()) != 0)
      LAMINA_SKIP("only root can give a folder away");
  }
  CHECK(!cache.load("key"));
  cache.store("other key", "bytes");
  CHECK(files_under(folder.path()).size() == 1);
}

TEST_CASE("the cache's folder is LAMINA_CACHE_DIR, or else the user's own", "[host]") {
  const ScopedEnv home{"HOME", "/home/user"};
  const auto folder_with = [](const char* own, const char* general) {
    const ScopedEnv first{"LAMINA_CACHE_DIR", own};
    const ScopedEnv second{"XDG_CACHE_HOME", general};
    return detail::default_cache_folder();
  };
  CHECK(folder_with("/own", "/general") == "/own");
#ifndef __APPLE__
  CHECK(folder_with("", "/general") == "/general/lamina");
  CHECK(folder_with("", "relative") == "/home/user/.cache/lamina");
#endif
}

TEST_CASE("threads share a disk cache that keeps evicting", "[threads][host]") {
  const TempDir folder;
  const detail::DiskCache cache{folder.path(), "device", 3500};
  check_on_threads([&](unsigned index) {
    for (unsigned round = 0; round < 50; ++round) {
      const std::string key = detail::cat((index + round) % 6);
      const std::string bytes(1000, key.front());
      cache.store(key, bytes);
      if (cache.load(key).value_or(bytes) != bytes) return false;
    }
    return true;
  });
  cache.store("last", "bytes");
  CHECK(files_under(folder.path()).size() <= 4);
}

}  // namespace
}  // namespace lamina::test
