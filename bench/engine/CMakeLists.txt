find_package(benchmark REQUIRED)
add_executable(engine_bench engine_bench.cpp)
target_link_libraries(engine_bench PRIVATE gluesim_sim benchmark::benchmark_main)
gluesim_warnings(engine_bench)
