find_package(GTest REQUIRED)
include(GoogleTest)

# Makes the program NAME_test from tests/NAME, linked to the libraries that follow.
function(tenon_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gtest_main)
  # Tests take longer to optimise than to run.
  target_compile_options(${name}_test PRIVATE -O0)
  tenon_warnings(${name}_test)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
endfunction()

tenon_tests(base tenon_base)
tenon_tests(data tenon_data)
tenon_tests(join tenon_join)
tenon_tests(expr tenon_expr)
tenon_tests(format tenon_format)
tenon_tests(run tenon_run)
tenon_tests(connect tenon_connect)
tenon_tests(sql tenon_sql)

find_package(rapidcheck REQUIRED)
tenon_tests(property tenon_sql tenon_run rapidcheck)
# The reference takes a row at a time, and gets tens of thousands.
file(GLOB property_support CONFIGURE_DEPENDS property/*.cpp)
list(FILTER property_support EXCLUDE REGEX "_test\\.cpp$")
set_source_files_properties(${property_support} PROPERTIES COMPILE_OPTIONS -O1)

# These run the program itself.
set(program ${PROJECT_BINARY_DIR}/tenon)
file(GLOB areas CONFIGURE_DEPENDS conformance/cases/*.case)
foreach(cases IN LISTS areas)
  cmake_path(GET cases STEM area)
  foreach(threads 1 4)
    add_test(NAME conformance.${area}.threads_${threads}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/run ${program} --threads ${threads} ${cases})
  endforeach()
endforeach()

set(demo ${PROJECT_SOURCE_DIR}/examples/flights/delays)
add_test(NAME demo.answer
  COMMAND sh -c [["$0" run "$1.sql" --format csv | diff "$1.expected.csv" -]] ${program} ${demo})
add_test(NAME demo.table_and_ledger COMMAND ${program} run ${demo}.sql --format table --ledger)
# The longest delay, and the day's flights.
set_tests_properties(demo.table_and_ledger PROPERTIES PASS_REGULAR_EXPRESSION "ATL.*470.*979")
