// The definition of the table of strategies.
#pragma once

#include <array>
#include <span>

#include <lamina/choose/strategy_table.hpp>
#include <lamina/strategies/fused/fused_tile.hpp>
#include <lamina/strategies/matrix/scan.hpp>
#include <lamina/strategies/nvidia/gemv_chain.hpp>
#include <lamina/strategies/nvidia/mma_narrow.hpp>
#include <lamina/strategies/nvidia/mma_small_batch.hpp>
#include <lamina/strategies/nvidia/mma_tiles.hpp>
#include <lamina/strategies/nvidia/wgmma_tiles.hpp>
#include <lamina/strategies/one_launch/multi_group.hpp>
#include <lamina/strategies/one_launch/one_group.hpp>
#include <lamina/strategies/portable/gemv.hpp>
#include <lamina/strategies/portable/matmul.hpp>
#include <lamina/strategies/portable/panels.hpp>
#include <lamina/strategies/portable/pointwise.hpp>
#include <lamina/strategies/portable/row_reduce.hpp>
#include <lamina/strategies/portable/scan.hpp>
#include <lamina/strategies/portable/tiled.hpp>

namespace lamina::detail {

// clang-format off
inline constexpr std::array strategy_rows{
    pointwise_strategy::strategy,
    row_reduce_strategy::strategy,
    gemv_strategy::strategy,
    tiled_strategy::strategy,
    panels_strategy::strategy,
    scan_strategy::strategy,
    fused::portable_strategy,
    one_group_strategy::strategy,
    multi_group_strategy::strategy,
    gemv_chain_strategy::strategy,
    mma_small_batch_strategy::strategy,
    mma_tiles_strategy::strategy,
    mma_narrow_strategy::strategy,
    fused::matrix_strategy,
    wgmma_tiles_strategy::strategy,
    matmul_strategy::strategy,
    matrix::scan::strategy,
};
// clang-format on

LAMINA_API std::span<const Strategy> strategies() { return strategy_rows; }

}  // namespace lamina::detail
