# Each file here but driver.cpp is one libFuzzer target: npy.cpp is fuzz_npy. `./dev fuzz` runs them.
if(NOT LAMINA_SANITIZE MATCHES "fuzzer")
  return()
endif()

file(GLOB readers RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM readers driver.cpp)
foreach(source IN LISTS readers)
  get_filename_component(name ${source} NAME_WE)
  lamina_add_program(fuzz_${name} ${source} driver.cpp)
  target_include_directories(fuzz_${name} PRIVATE ..)
  lamina_use_tables(fuzz_${name})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
