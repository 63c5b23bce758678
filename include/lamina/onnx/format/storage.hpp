// The bytes of a model and of its external data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <lamina/base/bulk_bytes.hpp>
#include <lamina/base/file.hpp>
#include <lamina/onnx/options.hpp>
#include <lamina/onnx/tensor/workspace.hpp>

namespace lamina::detail::onnx {

struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

template <class Bytes>
SharedBytes share(Bytes bytes) {
  const auto owner = std::make_shared<const Bytes>(std::move(bytes));
  return {{reinterpret_cast<const char*>(owner->data()), owner->size()}, owner};
}

inline SharedBytes read_shared(const std::filesystem::path& path) {
  return share(read_file<BulkBytes>(path));
}

inline void require_file_size(std::uintmax_t bytes) {
  if (bytes <= max_file_bytes) return;
  throw ModelError(cat("it has ", bytes, " bytes, and the format ends at ", max_file_bytes,
                       "; save its weights as external data"));
}

/// A model from a pipe, which has no size to ask for.
inline SharedBytes read_piped(std::FILE* pipe, const std::filesystem::path& name) {
  std::string bytes;
  std::string block(std::size_t{1} << 16U, '\0');
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), pipe)) {
    require_file_size(bytes.size() + count);
    bytes.append(block, 0, count);
  }
  if (std::ferror(pipe) != 0) throw_file_error("read all of", name);
  return share(std::move(bytes));
}

/// Whether `file` is in `folder` or below it. Both are canonical.
inline bool lies_within(const std::filesystem::path& file, const std::filesystem::path& folder) {
  const std::filesystem::path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

class Storage {
 public:
  /// `path` is absent for a model that came from memory or through a pipe.
  Storage(SharedBytes model, std::optional<std::filesystem::path> path, const OnnxOptions& options,
          Workspace& workspace)
      : model_(std::move(model)), path_(std::move(path)), options_(&options), workspace_(&workspace) {
    workspace.earn(model_.view.size());
  }

  [[nodiscard]] SharedBytes in_model(std::string_view part) const { return {part, model_.owner}; }

  /// The whole of a file of external data, which is read once.
  const SharedBytes& external(std::string_view location) {
    if (!stays_in_folder(location)) refuse_escape(location);
    const bool supplied = static_cast<bool>(options_->external_data);
    const std::filesystem::path file = supplied ? utf8_path(location) : find_on_disk(location);
    if (const auto known = files_.find(file); known != files_.end()) return known->second;
    SharedBytes bytes = supplied ? share(options_->external_data(std::string{location})) : read_shared(file);
    workspace_->earn(bytes.view.size());
    return files_[file] = std::move(bytes);
  }

 private:
  static std::filesystem::path utf8_path(std::string_view text) {
    return std::u8string(text.begin(), text.end());
  }

  /// By the rules of every platform at once, so that a model is safe on all of them or on none.
  static bool stays_in_folder(std::string_view location) {
    std::string steps = cat('/', location, '/');
    std::replace(steps.begin(), steps.end(), '\\', '/');
    const bool has_drive = location.size() > 1 && location[1] == ':';
    return steps[1] != '/' && !has_drive && !contains(steps, "/../") && steps.find('\0') == std::string::npos;
  }

  [[noreturn]] static void refuse_escape(std::string_view location) {
    throw ModelError(
        cat("its external data, ", in_quotes(location),
            ", is not inside the model's folder; put the file there and name it by a relative path"));
  }

  /// Follows links. Where the model is itself a link, as in a download cache, its target's folder counts too.
  [[nodiscard]] std::filesystem::path find_on_disk(std::string_view location) const {
    namespace fs = std::filesystem;
    if (!path_) {
      throw ModelError(cat("it is stored in ", in_quotes(location),
                           "; load the model by the path of its file, or set OnnxOptions::external_data"));
    }
    std::error_code failure;
    const fs::path folder = fs::canonical(fs::absolute(*path_, failure).parent_path(), failure);
    fs::path file = fs::canonical(folder / utf8_path(location), failure);
    if (failure) {
      throw ModelError(cat("its external data, ", in_quotes(location), ", cannot be read from \"",
                           folder.string(), "\": ", failure.message(),
                           "; copy that file along with the model"));
    }
    if (lies_within(file, folder) || lies_within(file, fs::canonical(*path_, failure).parent_path()))
      return file;
    refuse_escape(location);
  }

  SharedBytes model_;
  std::optional<std::filesystem::path> path_;
  const OnnxOptions* options_;
  Workspace* workspace_;
  std::map<std::filesystem::path, SharedBytes> files_;
};

}  // namespace lamina::detail::onnx
