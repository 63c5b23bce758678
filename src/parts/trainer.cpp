#include <lamina/impl/trainer.hpp>
