# One test, so that one broker serves all. It fetches the jars if scripts/fetch-kafka has not.
add_test(NAME kafka.broker COMMAND python3 -B -m unittest discover --pattern *_test.py
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(kafka.broker PROPERTIES TIMEOUT 900 PROCESSORS 2
  ENVIRONMENT "TENON=${program};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/program:${PROJECT_SOURCE_DIR}/tests/canvas:${PROJECT_SOURCE_DIR}/tests/docs:${PROJECT_SOURCE_DIR}/scripts")
