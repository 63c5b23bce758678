#pragma once

// LAMINA_API marks a function that is defined in impl/, or in a header that only those include. Each public
// header ends by including its definitions, unless LAMINA_COMPILED says that they are in a library. Types
// have the same layout either way.
#ifdef LAMINA_COMPILED
#define LAMINA_API
#else
#define LAMINA_API inline
#endif
