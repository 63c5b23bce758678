// CLHPP's exception setting changes its inline functions but not their names, so the linker keeps one of
// each. lamina must fail in the same way whichever it keeps.
#include <string>

std::string failure_with_exceptions();
std::string failure_without_exceptions();

int main() {
  const std::string message = failure_with_exceptions();
  return !message.empty() && message == failure_without_exceptions() ? 0 : 1;
}
