# A project of a user's, which builds two of the examples. WAY says how it gets Tenon.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

cmake_path(SET checkout NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
string(REGEX REPLACE "/$" "" checkout ${checkout})

if(WAY STREQUAL find_package)
  find_package(tenon 0.1 REQUIRED COMPONENTS sql)
elseif(WAY STREQUAL add_subdirectory)
  # This user wants tenon::core alone.
  set(TENON_BUILD_SQL OFF)
  add_subdirectory(${checkout} tenon)
else()
  include(FetchContent)
  FetchContent_Declare(tenon SOURCE_DIR ${checkout})
  FetchContent_MakeAvailable(tenon)
endif()

add_executable(typed ${checkout}/examples/keyed_join.cpp)
target_link_libraries(typed PRIVATE tenon::core)
if(NOT WAY STREQUAL add_subdirectory)
  add_executable(sql ${checkout}/examples/sql_script.cpp)
  target_link_libraries(sql PRIVATE tenon::sql)
endif()
add_library(plugin SHARED ${checkout}/examples/keyed_join.cpp)
target_link_libraries(plugin PRIVATE tenon::core)
