# lamina as other projects meet it. They use the system's own compiler.
# Each test is a function of check.sh. The slow ones run with `ctest -C slow`.
if(NOT UNIX OR LAMINA_SANITIZE OR NOT LAMINA_INSTALL OR NOT LAMINA_BUILD_TOOL)
  return()
endif()

function(lamina_add_consumer_test name label)
  add_test(NAME consumer.${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" ${name} "${PROJECT_BINARY_DIR}"
           ${ARGN})
  set(environment "LAMINA_CACHE_DIR=${PROJECT_BINARY_DIR}/bin/test-cache"
                  "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache")
  set_tests_properties(consumer.${name} PROPERTIES LABELS ${label} TIMEOUT 3600 ENVIRONMENT "${environment}")
endfunction()

foreach(name IN ITEMS installed readme fetched_loader)
  lamina_add_consumer_test(${name} consumer)
endforeach()
set_tests_properties(consumer.installed PROPERTIES COST 1) # started before the shorter runs
foreach(name IN ITEMS plain_compiler one_source_file single_header subdirectory shared fetch_content cpack released
                      headers_gcc headers_clang headers_windows two_clhpp_settings python)
  lamina_add_consumer_test(${name} slow CONFIGURATIONS slow)
endforeach()
if(LAMINA_BUILD_FORTRAN)
  lamina_add_consumer_test(c consumer)
  lamina_add_consumer_test(fortran consumer)
  lamina_add_consumer_test(mpi slow CONFIGURATIONS slow)
endif()
