# Each folder here is one Google Benchmark program: networks/ is the target bench_networks.
lamina_require_benchmark()

add_library(lamina_bench_support INTERFACE)
target_include_directories(lamina_bench_support INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(lamina_bench_support INTERFACE benchmark::benchmark benchmark::benchmark_main)

# Links a library to compare with, if it is installed, and defines LAMINA_HAS_<peer>.
function(lamina_add_peer peer header library)
  find_path(LAMINA_${peer}_INCLUDE_DIR ${header} PATH_SUFFIXES ${library})
  find_library(LAMINA_${peer}_LIBRARY ${library})
  if(NOT LAMINA_${peer}_INCLUDE_DIR OR NOT LAMINA_${peer}_LIBRARY)
    message(STATUS "No ${library}: the benchmarks will leave it out")
    return()
  endif()
  target_include_directories(lamina_bench_support SYSTEM INTERFACE "${LAMINA_${peer}_INCLUDE_DIR}")
  target_link_libraries(lamina_bench_support INTERFACE "${LAMINA_${peer}_LIBRARY}")
  target_compile_definitions(lamina_bench_support INTERFACE LAMINA_HAS_${peer})
endfunction()

lamina_add_peer(CLBLAST clblast.h clblast)
lamina_add_peer(OPENBLAS cblas.h openblas)

add_custom_target(lamina_benchmarks)

function(lamina_add_benchmark_area area)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/benchmarks/${area}/*.cpp")
  lamina_add_program(bench_${area} ${sources})
  target_link_libraries(bench_${area} PRIVATE lamina_bench_support)
  add_dependencies(lamina_benchmarks bench_${area})
endfunction()

lamina_add_areas(lamina_add_benchmark_area)
