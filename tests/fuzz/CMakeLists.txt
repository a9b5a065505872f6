# Makes a program from sources of this folder. Of two definitions the first counts: see request.cpp.
function(tenon_fuzz_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARG_USES} -Wl,--allow-multiple-definition)
  tenon_warnings(${name})
endfunction()

set(scripts scripts.cpp ../sql/planning.cpp)
set(checkpoints checkpoint.cpp sql_job.cpp typed_job.cpp)

if(TENON_BUILD_TESTS)
  tenon_fuzz_program(fuzz_replay USES tenon_serve tenon_pipeline
    SOURCES replay.cpp entry.cpp tables.cpp avro.cpp files.cpp times.cpp request.cpp ${scripts} ${checkpoints})
  # It never calls entry.cpp, which is here for the linter.
  target_compile_definitions(fuzz_replay PRIVATE TENON_FUZZ_TARGET=sql_target)
  target_compile_options(fuzz_replay PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set_target_properties(fuzz_replay PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  foreach(target avro checkpoint csv flow json request sql times)
    add_test(NAME fuzz.${target} COMMAND fuzz_replay ${target} ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${target})
    set_tests_properties(fuzz.${target} PROPERTIES TIMEOUT 300)
  endforeach()
endif()

if(TENON_BUILD_FUZZERS)
  # The server links these, and no target reaches their connectors.
  foreach(layer kafka stores)
    target_compile_options(tenon_${layer} PRIVATE -O0 -fno-sanitize=all)
  endforeach()

  function(tenon_fuzzer name)
    tenon_fuzz_program(fuzz_${name} SOURCES entry.cpp ${ARGN} -fsanitize=fuzzer)
    target_compile_definitions(fuzz_${name} PRIVATE TENON_FUZZ_TARGET=${name}_target)
  endfunction()

  add_library(fuzz_tables STATIC tables.cpp)
  target_include_directories(fuzz_tables PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_tables PUBLIC tenon_format)
  tenon_warnings(fuzz_tables)

  tenon_fuzzer(avro avro.cpp USES fuzz_tables)
  tenon_fuzzer(checkpoint ${checkpoints} USES tenon_sql tenon_run tenon_pipeline)
  tenon_fuzzer(csv files.cpp USES fuzz_tables)
  tenon_fuzzer(flow ${scripts} USES tenon_flow)
  tenon_fuzzer(json files.cpp USES fuzz_tables)
  tenon_fuzzer(request request.cpp USES tenon_serve)
  tenon_fuzzer(sql ${scripts} USES tenon_flow)
  tenon_fuzzer(times times.cpp USES fuzz_tables tenon_sql)
endif()
