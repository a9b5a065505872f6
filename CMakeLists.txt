cmake_minimum_required(VERSION 3.25)
project(tenon VERSION 0.1.0 DESCRIPTION "A streaming join engine" LANGUAGES CXX)

option(TENON_BUILD_TESTS "Build the tests" OFF)
option(TENON_BUILD_BENCHMARKS "Build the benchmarks of single kernels and decoders" OFF)
option(TENON_WARNINGS_AS_ERRORS "Fail the build on a warning" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer may use only those before it: see docs/architecture.md.
tenon_layer(base USES fmt::fmt Threads::Threads PRIVATE PkgConfig::xxhash)
tenon_layer(data USES tenon_base PRIVATE FastFloat::fast_float date::date date::date-tz)
tenon_layer(join USES tenon_base)
tenon_layer(expr USES tenon_data PRIVATE PkgConfig::re2 PkgConfig::utf8proc)
tenon_layer(plan USES tenon_expr tenon_join)
tenon_layer(format USES tenon_data PRIVATE simdjson::simdjson PkgConfig::hwy PkgConfig::utf8proc)
tenon_layer(run USES tenon_plan)
tenon_layer(connect USES tenon_run tenon_format PRIVATE ZLIB::ZLIB PkgConfig::zstd)
tenon_layer(sql USES tenon_plan)
tenon_layer(cli USES tenon_sql tenon_connect PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

target_compile_definitions(tenon_cli PRIVATE TENON_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 would take a tenth of the build, to save microseconds.
set_source_files_properties(src/cli/arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
# The lanes of a vector are signed, and their sums are meant to wrap.
set_source_files_properties(src/format/bulk_parse.cpp src/format/bulk_print.cpp PROPERTIES COMPILE_OPTIONS -fwrapv)

add_executable(tenon src/cli/main.cpp)
target_link_libraries(tenon PRIVATE tenon_cli)
tenon_warnings(tenon)

if(TENON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(TENON_BUILD_BENCHMARKS)
  add_subdirectory(bench/micro)
endif()
