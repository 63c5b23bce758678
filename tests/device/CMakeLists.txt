# These tests start other processes and set permissions in the ways of POSIX.
if(UNIX)
  lamina_add_test_area(device)
  target_compile_definitions(test_device PRIVATE $<$<BOOL:${LAMINA_SANITIZE}>:LAMINA_SANITIZED>)
endif()
