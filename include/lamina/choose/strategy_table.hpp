#pragma once

#include <span>

#include <lamina/base/api.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail {

/// Every strategy. They are most of the engine's code, so lamina::compiled builds them once.
LAMINA_API std::span<const Strategy> strategies();

}  // namespace lamina::detail

#ifndef LAMINA_COMPILED
#include <lamina/choose/strategy_rows.hpp>
#endif
