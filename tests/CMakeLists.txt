find_package(GTest REQUIRED)
include(GoogleTest)

# Makes the program NAME_test from tests/NAME, linked to the libraries that follow.
function(tenon_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  # GCC takes the shared precompiled header only where the definitions are the same, and fmt brings one.
  target_link_libraries(${name}_test PRIVATE ${ARGN} fmt::fmt GTest::gtest_main)
  # Tests take longer to optimise than to run.
  target_compile_options(${name}_test PRIVATE -O0)
  tenon_warnings(${name}_test)
  tenon_precompile(${name}_test tests gmock/gmock.h)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

tenon_tests(base tenon_base)
tenon_tests(state tenon_state GTest::gmock)
tenon_tests(data tenon_data)
tenon_tests(join tenon_join)
tenon_tests(expr tenon_expr)
tenon_tests(format tenon_format)
tenon_tests(run tenon_run)
tenon_tests(connect tenon_connect)
tenon_tests(sql tenon_sql)
tenon_tests(live tenon_sql tenon_run GTest::gmock)
tenon_tests(pipeline tenon_pipeline GTest::gmock)
target_compile_definitions(pipeline_test PRIVATE TENON_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/pipeline/fixtures")
tenon_tests(library tenon::sql GTest::gmock)

# What the preset sanitize tests.
add_custom_target(sanitized DEPENDS tenon base_test state_test data_test join_test expr_test format_test run_test
  connect_test sql_test live_test pipeline_test library_test fuzz_replay)

find_package(rapidcheck REQUIRED)
tenon_tests(property tenon_sql tenon_run tenon_pipeline rapidcheck)
# The reference takes a row at a time, and gets tens of thousands.
file(GLOB property_support CONFIGURE_DEPENDS property/*.cpp)
list(FILTER property_support EXCLUDE REGEX "(_test|/typed)\\.cpp$")
set_source_files_properties(${property_support} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

# These run the program itself.
set(program ${PROJECT_BINARY_DIR}/tenon)

# Adds the test FOLDER.AREA for each AREA_test.py that is named.
function(tenon_python_tests folder)
  foreach(area IN LISTS ARGN)
    add_test(NAME ${folder}.${area} COMMAND python3 -B -m unittest ${area}_test
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    set_tests_properties(${folder}.${area} PROPERTIES TIMEOUT 300
      ENVIRONMENT "TENON=${program};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/program")
  endforeach()
endfunction()

add_subdirectory(kafka)
# These start PostgreSQL and Redis themselves, and fail if they are not installed.
tenon_python_tests(stores postgres sqlite redis web)
add_test(NAME soak COMMAND ${PROJECT_SOURCE_DIR}/scripts/soak --tenon ${program}
  --rows 60000 --file-kills 24 --kafka-kills 4 --broker-restarts 1)
set_tests_properties(soak PROPERTIES TIMEOUT 900 PROCESSORS 2)
tenon_python_tests(canvas flows wizards runs workspace)
tenon_python_tests(flink export)

# The manual's examples, links and pictures. Those that need Kafka are in tests/kafka.
tenon_python_tests(docs cpp examples layers pages production)
set_tests_properties(docs.examples docs.production PROPERTIES
  ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${CMAKE_CURRENT_SOURCE_DIR}/stores)
set(core_files tenon_pipeline tenon_join tenon_state tenon_base fmt::fmt)
list(TRANSFORM core_files REPLACE ".+" "'$<TARGET_FILE:\\0>'")
list(JOIN core_files " " core_files)
set_property(TEST docs.cpp APPEND PROPERTY ENVIRONMENT "LIBRARIES=${core_files}"
  "COMPILER=${CMAKE_CXX_COMPILER} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}")

# The page, in Chromium. It fails if the program was built without the page.
add_test(NAME canvas.page COMMAND npm test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
set_tests_properties(canvas.page PROPERTIES TIMEOUT 900 PROCESSORS 2 ENVIRONMENT TENON=${program})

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

add_test(NAME wrong_types
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wrong_types/run ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)

# A user's project, built in each of the three ways. With this build's flags, ccache has the second already.
set(package ${CMAKE_CURRENT_SOURCE_DIR}/package)
set(like_this_build -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=${CMAKE_CXX_FLAGS_RELEASE}
  -DTENON_WARNINGS_AS_ERRORS=${TENON_WARNINGS_AS_ERRORS})
add_test(NAME package.installed COMMAND ${package}/unpack ${PROJECT_BINARY_DIR} ${like_this_build})
add_test(NAME package.add_subdirectory COMMAND ${package}/run add_subdirectory core ${like_this_build})
add_test(NAME package.FetchContent COMMAND ${package}/run FetchContent core)
set_tests_properties(package.installed package.add_subdirectory package.FetchContent PROPERTIES LABELS package)

# These run the program as a user does: in a terminal, and with files from DuckDB.
tenon_python_tests(program why warnings terminal shell spreadsheets live memory threads checkpoints nested)
if(TENON_BUILD_PARQUET)
  add_test(NAME program.parquet COMMAND ${PROJECT_SOURCE_DIR}/build/duckdb/bin/python -B -m unittest parquet_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/program)
  set_tests_properties(program.parquet PROPERTIES ENVIRONMENT TENON=${program} TIMEOUT 300)
endif()
