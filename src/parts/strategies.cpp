#include <lamina/choose/strategy_rows.hpp>
