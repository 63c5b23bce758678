lamina_add_benchmark_area(scaling)
target_include_directories(bench_scaling PRIVATE "${PROJECT_SOURCE_DIR}/tools/lamina")
