// Arrays in device memory, and the expressions and reductions on them.
#pragma once

#include <lamina/array/functions.hpp>
#include <lamina/array/named.hpp>
#include <lamina/array/reductions.hpp>

#ifndef LAMINA_COMPILED
#include <lamina/impl/array.hpp>
#endif
