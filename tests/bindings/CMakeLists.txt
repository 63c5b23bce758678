# The C binding and the Fortran module, called directly and then as another project meets them.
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
