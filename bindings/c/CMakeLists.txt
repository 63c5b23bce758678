# lamina::c is shared, so that a C or Fortran compiler can link it with no word of C++ or OpenCL.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lamina_c SHARED ${sources})
add_library(lamina::c ALIAS lamina_c)
target_include_directories(lamina_c PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
set_target_properties(lamina_c PROPERTIES
  EXPORT_NAME c
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
lamina_wrap_compiled(lamina_c ${sources})

if(LAMINA_INSTALL)
  if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
    set_target_properties(lamina_c PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  endif()
  install(TARGETS lamina_c EXPORT lamina-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(DIRECTORY include/lamina TYPE INCLUDE)
  lamina_install_pkg_config(lamina-c LANGUAGE C LIBS -llamina_c)
endif()
