#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <lamina/device/crash_mark.hpp>
#include <lamina/device/disk_cache.hpp>
#include <lamina/device/opencl.hpp>

namespace lamina::detail {

/// Changes a built program's binary, which is then built again.
using BinaryPatch = std::string (*)(std::string binary);

struct ProgramSource {
  std::string text;
  std::string options = {};
  /// It follows from the text, and so is no part of the program's key.
  BinaryPatch patch = nullptr;
  /// Whether it might crash the compiler, and there is another program to use in its place.
  bool is_risky = false;
};

/// Builds each program once: it looks in memory, then on disk, and only then compiles. Safe to share.
class ProgramCache {
 public:
  ProgramCache(cl_context context, cl_device_id device, const DiskCache& disk)
      : context_(context), device_(device), disk_(&disk) {}

  /// The program lives as long as the cache. Throws a BuildError if the compiler refuses it.
  cl_program get(const ProgramSource& source) {
    const std::string key = cat("program\n", source.options, '\n', source.text);
    Entry& entry = entry_for(key);
    const std::lock_guard lock{entry.building};
    if (entry.program() == nullptr) entry.program = load(key, source.options);
    if (entry.program() == nullptr) {
      const CrashMark mark{source.is_risky ? disk_->mark_path(key) : std::filesystem::path{}};
      if (mark.was_left()) {
        throw BuildError(
            cat("a process ended while it built this kernel, which may have crashed the compiler",
                "; to try again, delete ", mark.name(), " from the cache folder"));
      }
      entry.program = compile(source);
      save(key, entry.program);
    }
    return entry.program();
  }

  /// For tests: how many programs were compiled from source.
  [[nodiscard]] std::size_t compiled() const { return compiled_; }

 private:
  /// A lock each, so that threads build different programs side by side and wait for the same one.
  struct Entry {
    std::mutex building;
    cl::Program program;
  };

  Entry& entry_for(const std::string& key) {
    const std::lock_guard lock{mutex_};
    return entries_[key];
  }

  [[nodiscard]] cl_int build(const cl::Program& program, const std::string& options) const {
    return clBuildProgram(program(), 1, &device_, options.c_str(), nullptr, nullptr);
  }

  void require_build(const cl::Program& program, const std::string& options) const {
    const cl_int status = build(program, options);
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY ||
        status == CL_INVALID_BUILD_OPTIONS) {
      const cl_program_build_info log = CL_PROGRAM_BUILD_LOG;
      throw BuildError(cat("the device's compiler refused a kernel (OpenCL status ", status,
                           "); update the driver, or choose another device with LAMINA_DEVICE. Its log:\n",
                           query_text(clGetProgramBuildInfo, program(), device_, log)),
                       status);
    }
    check(status, "clBuildProgram");
  }

  cl::Program compile(const ProgramSource& source) {
    const char* text = source.text.c_str();
    auto program = create<cl::Program>("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1U,
                                       &text, nullptr);
    // Some drivers print warnings to the application's stderr.
    require_build(program, cat("-w ", source.options));
    if (source.patch != nullptr) {
      program = from_binary(source.patch(binary_of(program)));
      if (program() == nullptr)
        throw BuildError("the driver refused a patched binary; update it", CL_INVALID_BINARY);
      require_build(program, source.options);
    }
    ++compiled_;
    return program;
  }

  /// An empty program if the driver refuses the binary.
  [[nodiscard]] cl::Program from_binary(const std::string& binary) const {
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    return cl::Program{clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, nullptr)};
  }

  /// Empty if the driver gives none, as in an application's context of several devices.
  static std::string binary_of(const cl::Program& program) {
    std::size_t size = 0;
    if (clGetProgramInfo(program(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
      return {};
    std::string binary(size, '\0');
    char* bytes = binary.data();
    if (clGetProgramInfo(program(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr) != CL_SUCCESS)
      return {};
    return binary;
  }

  /// An empty program if the disk has none that the driver accepts.
  cl::Program load(const std::string& key, const std::string& options) {
    const std::optional<std::string> binary = disk_->load(key);
    if (!binary) return {};
    cl::Program program = from_binary(*binary);
    if (program() == nullptr || build(program, options) != CL_SUCCESS) return {};
    return program;
  }

  void save(const std::string& key, const cl::Program& program) const {
    // Asking for the binary makes some drivers compile again, so don't unless it can be kept.
    if (!disk_->prepare()) return;
    if (const std::string binary = binary_of(program); !binary.empty()) disk_->store(key, binary);
  }

  cl_context context_;
  cl_device_id device_;
  const DiskCache* disk_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::atomic<std::size_t> compiled_ = 0;
};

}  // namespace lamina::detail
