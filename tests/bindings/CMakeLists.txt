# The Python package as it is installed, and the C binding and the Fortran module called directly.
if(LAMINA_BUILD_PYTHON)
  find_package(Python REQUIRED)
  set(prefix "${PROJECT_BINARY_DIR}/python")
  add_dependencies(lamina_tests lamina_python)
  add_test(NAME python.install
           COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --component python --prefix "${prefix}")
  add_test(NAME python COMMAND "${Python_EXECUTABLE}" -m pytest -ra "${CMAKE_CURRENT_SOURCE_DIR}/python")
  set(environment "PYTHONPATH=${prefix}" "LAMINA_CACHE_DIR=${PROJECT_BINARY_DIR}/bin/test-cache"
                  "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache")
  set_tests_properties(python.install PROPERTIES FIXTURES_SETUP python)
  set_tests_properties(python PROPERTIES FIXTURES_REQUIRED python COST 1 ENVIRONMENT "${environment}")
endif()

if(NOT LAMINA_BUILD_FORTRAN)
  return()
endif()

lamina_add_test_area(bindings)
target_link_libraries(test_bindings PRIVATE lamina::c)

foreach(name IN ITEMS fortran_checks fortran_run)
  add_executable(${name} ${name}.f90)
  target_link_libraries(${name} PRIVATE lamina::fortran)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  lamina_enable_fortran_warnings(${name})
  add_dependencies(test_bindings ${name})
endforeach()
