#pragma once

#include <string>

#include "support/catch.hpp"

namespace lamina::test {

/// The message of the `Type` that `action` throws; empty if it throws nothing.
template <class Type, class Action>
std::string message_thrown_by(const Action& action) try {
  action();
  return "";
} catch (const Type& error) {
  return error.what();
}

}  // namespace lamina::test

/// `expression` throws a `Type` whose message holds `text`.
#define CHECK_ERROR(expression, Type, text)                                                   \
  CHECK_THAT(::lamina::test::message_thrown_by<Type>([&] { static_cast<void>(expression); }), \
             Catch::Matchers::ContainsSubstring(text))
