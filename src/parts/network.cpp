#include <lamina/impl/array.hpp>
#include <lamina/impl/context.hpp>
#include <lamina/impl/network.hpp>
