# These tests start other processes and set permissions in the ways of POSIX.
if(UNIX)
  lamina_add_test_area(device PRECOMPILE driver.hpp SUPPORT library.cpp)
  if(LAMINA_SANITIZE)
    target_compile_definitions(test_device PRIVATE LAMINA_SANITIZED)
  endif()
endif()
