#include <lamina/impl/array.hpp>
#include <lamina/impl/context.hpp>
#include <lamina/impl/device_weights.hpp>
#include <lamina/impl/network.hpp>
