// What the tool tells a person.
#include <optional>

#include "progress_bar.hpp"
#include "support/catch.hpp"
#include "verdict.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("the progress line shows the share done and the time left", "[host]") {
  CHECK(cli::progress_line(0.25, 10, "5 rows") == "[#####---------------] 25%  30 s left  5 rows");
  CHECK(cli::progress_line(0.0, 10, "x") == "[--------------------] 0%  x");
  CHECK(cli::progress_line(std::nullopt, 10, "5 rows") == "5 rows");
}

TEST_CASE("the verdict names the batch size from which the device always wins", "[host]") {
  CHECK(cli::verdict({{1, 1, 2}, {4, 3, 2}, {1024, 1, 2}, {4096, 1, 2}}) ==
        "The device wins from 1,024 rows on.");
  CHECK_THAT(cli::verdict({{1, 1, 2}, {4, 1, 2}}), ContainsSubstring("every batch size"));
  CHECK_THAT(cli::verdict({{1, 3, 2}, {4, 3, 2}}), ContainsSubstring("never wins"));
  CHECK_THAT(cli::verdict({{1, 1, 2}, {4, 3, 2}}), ContainsSubstring("loses at 4 rows"));
}

}  // namespace lamina::test
