// The one way from the files of kernels/ to a program's text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <lamina/base/arithmetic.hpp>
#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>
#include <lamina/kernels.generated.hpp>

namespace lamina::detail {

template <class Value>
std::string define(std::string_view name, const Value& value) {
  return cat("#define ", name, ' ', value, '\n');
}

/// `path` counts from kernels/, or names a generated file.
inline std::string include(std::string_view path) { return cat("#include \"", path, "\"\n"); }

/// What the host wrote for one program, by the paths under which kernels include it.
using GeneratedFiles = std::map<std::string, std::string, std::less<>>;

/// With marks, a build log names the file and the line. Text for someone else's program has none.
enum class LineMarks : std::uint8_t { on, off };

/// Writes included files in place, since OpenCL 1.2 would look for them on the user's disk. It follows
/// `#pragma once` and no other directive, so an include must not stand inside an `#if`.
class Assembler {
 public:
  Assembler(const GeneratedFiles& generated, LineMarks marks) : generated_(&generated), marks_(marks) {}

  std::string run(std::string_view text) && {
    expand("program", text);
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string_view text_of(std::string_view path) const {
    if (const auto found = generated_->find(path); found != generated_->end()) return found->second;
    for (const kernels::File& file : kernels::files) {
      if (file.path == path) return file.text;
    }
    throw BuildError(cat("a kernel includes \"", path, "\", which is missing; report this fault of lamina"));
  }

  void mark(std::string_view path, std::size_t line) {
    if (marks_ == LineMarks::on) text_ += cat("#line ", line, " \"", path, "\"\n");
  }

  void expand(std::string_view path, std::string_view text) {
    constexpr std::string_view directive = "#include \"";
    mark(path, 1);
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(smaller(line.size() + 1, text.size()));
      if (line.starts_with(directive)) {
        const std::string_view rest = line.substr(directive.size());
        const std::string_view included = rest.substr(0, rest.find('"'));
        if (!included_once_.contains(included)) expand(included, text_of(included));
        mark(path, number + 1);
      } else if (line == "#pragma once") {
        included_once_.insert(path);
        text_ += '\n';
      } else {
        (text_ += line) += '\n';
      }
    }
  }

  const GeneratedFiles* generated_;
  LineMarks marks_;
  std::set<std::string_view> included_once_;
  std::string text_;
};

/// `text` is usually the definitions of a kernel's parameters, and then the `include` of its file.
inline std::string assemble(std::string_view text, const GeneratedFiles& generated = {},
                            LineMarks marks = LineMarks::on) {
  return Assembler{generated, marks}.run(text);
}

}  // namespace lamina::detail
