find_package(benchmark REQUIRED)

add_executable(micro kernels.cpp formats.cpp)
target_link_libraries(micro PRIVATE tenon_join tenon_format benchmark::benchmark_main)
tenon_warnings(micro)
