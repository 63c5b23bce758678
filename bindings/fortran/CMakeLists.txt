set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules")
add_library(lamina_fortran STATIC lamina_c.f90 lamina.f90)
add_library(lamina::fortran ALIAS lamina_fortran)
target_link_libraries(lamina_fortran PUBLIC lamina_c)
target_include_directories(lamina_fortran PUBLIC "$<BUILD_INTERFACE:${modules}>")
set_target_properties(lamina_fortran PROPERTIES
  EXPORT_NAME fortran
  Fortran_MODULE_DIRECTORY "${modules}"
  POSITION_INDEPENDENT_CODE ON)
lamina_enable_fortran_warnings(lamina_fortran)

if(LAMINA_INSTALL)
  # A compiled module suits one compiler only, so the sources go with it.
  set(folder "${CMAKE_INSTALL_INCLUDEDIR}/lamina/fortran")
  install(TARGETS lamina_fortran EXPORT lamina-targets INCLUDES DESTINATION "${folder}")
  install(DIRECTORY "${modules}/" DESTINATION "${folder}")
  install(FILES lamina_c.f90 lamina.f90 DESTINATION "${folder}")
  lamina_install_pkg_config(lamina-fortran LANGUAGE Fortran INCLUDE /lamina/fortran
                            LIBS "-llamina_fortran -llamina_c")
endif()
