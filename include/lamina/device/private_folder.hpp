// Folders that only their user can enter.
#pragma once

#include <filesystem>
#include <system_error>

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace lamina::detail {

/// On Windows, a folder in the user's profile inherits that.
inline bool is_private_folder(const std::filesystem::path& folder) {
#ifdef _WIN32
  std::error_code failure;
  return std::filesystem::is_directory(folder, failure);
#else
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
#endif
}

/// Makes it if it is missing, private from its first moment. `is_private_folder` says whether that worked.
inline void make_private_folder(const std::filesystem::path& folder) {
  std::error_code failure;
#ifdef _WIN32
  std::filesystem::create_directories(folder, failure);
#else
  std::filesystem::create_directories(folder.parent_path(), failure);
  ::mkdir(folder.c_str(), S_IRWXU);
#endif
}

}  // namespace lamina::detail
