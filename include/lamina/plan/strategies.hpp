#pragma once

#include <array>

#include <lamina/plan/strategies/fused.hpp>
#include <lamina/plan/strategies/hopper_tiles.hpp>
#include <lamina/plan/strategies/panels.hpp>
#include <lamina/plan/strategies/pointwise.hpp>
#include <lamina/plan/strategies/runs.hpp>
#include <lamina/plan/strategies/spread.hpp>
#include <lamina/plan/strategies/stream.hpp>
#include <lamina/plan/strategies/tensor_chain.hpp>
#include <lamina/plan/strategies/tensor_narrow.hpp>
#include <lamina/plan/strategies/tensor_relay.hpp>
#include <lamina/plan/strategies/tensor_tiles.hpp>
#include <lamina/plan/strategies/tiled.hpp>
#include <lamina/plan/strategies/vector.hpp>
#include <lamina/plan/strategies/whole.hpp>

namespace lamina::detail {

// clang-format off
inline constexpr std::array strategies{
    pointwise_strategy::strategy,
    runs_strategy::strategy,
    vector_strategy::strategy,
    tiled_strategy::strategy,
    panels_strategy::strategy,
    fused_strategy::strategy,
    whole_strategy::strategy,
    spread_strategy::strategy,
    stream_strategy::strategy,
    tensor_relay_strategy::strategy,
    tensor_tiles_strategy::strategy,
    tensor_narrow_strategy::strategy,
    tensor_chain_strategy::strategy,
    hopper_tiles_strategy::strategy,
};
// clang-format on

}  // namespace lamina::detail
