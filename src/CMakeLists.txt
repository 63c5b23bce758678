# lamina::compiled: static, or shared with BUILD_SHARED_LIBS. Unless it is installed, it is built only if linked.
file(GLOB parts CONFIGURE_DEPENDS parts/*.cpp)
add_library(lamina_compiled ${parts})
add_library(lamina::compiled ALIAS lamina_compiled)
target_compile_definitions(lamina_compiled PUBLIC LAMINA_COMPILED)
target_link_libraries(lamina_compiled PUBLIC lamina PRIVATE "$<BUILD_INTERFACE:lamina_onnx>")
set_target_properties(lamina_compiled PROPERTIES
  OUTPUT_NAME lamina
  EXPORT_NAME compiled
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${LAMINA_INSTALL}>>
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION} # No binary interface is promised from one release to the next.
  CXX_EXTENSIONS OFF
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET default
  VISIBILITY_INLINES_HIDDEN ON
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
target_compile_options(lamina_compiled PRIVATE ${LAMINA_LIBRARY_OPTIONS})
lamina_enable_warnings(lamina_compiled)
