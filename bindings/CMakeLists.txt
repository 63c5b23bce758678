# Thin layers over lamina::compiled. Each is built only if its option asks for it.

# Installs <name>.pc, which finds the installation from its own place, wherever that is moved.
function(lamina_install_pkg_config name)
  cmake_parse_arguments(PARSE_ARGV 1 pc "" "LANGUAGE;INCLUDE;LIBS" "")
  set(folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH to_headers "${folder}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lamina.pc.in" ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

if(LAMINA_INSTALL)
  include(GNUInstallDirs)
endif()
if(LAMINA_BUILD_C OR LAMINA_BUILD_FORTRAN)
  add_subdirectory(c)
endif()
if(LAMINA_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
if(LAMINA_BUILD_PYTHON)
  add_subdirectory(python)
endif()
