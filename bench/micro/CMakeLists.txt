find_package(benchmark REQUIRED)

add_executable(micro kernels.cpp formats.cpp)
target_link_libraries(micro PRIVATE tenon_join tenon_format benchmark::benchmark_main)
tenon_warnings(micro)

add_executable(typed typed.cpp)
target_link_libraries(typed PRIVATE tenon::core benchmark::benchmark_main)
tenon_warnings(typed)
