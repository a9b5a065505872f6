# Builds the page, and makes the library tenon_page, which holds it and the canvas's examples.

set(page ${CMAKE_CURRENT_BINARY_DIR}/page)
set(examples ${PROJECT_SOURCE_DIR}/examples/canvas)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS ${examples}/*)

find_program(TENON_NPM npm)
if(TENON_BUILD_PAGE AND TENON_NPM)
  set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
  add_custom_command(OUTPUT ${installed}
    COMMAND ${TENON_NPM} ci --no-audit --no-fund --loglevel=error
    DEPENDS package-lock.json WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Installing the page's packages (-DTENON_BUILD_PAGE=OFF leaves the page out)")
  file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/*)
  add_custom_command(OUTPUT ${page}/index.html
    COMMAND ${TENON_NPM} run --silent build -- --outDir ${page} --emptyOutDir --logLevel warn
    DEPENDS ${installed} ${page_sources} index.html vite.config.ts
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMENT "Building the page")
  list(APPEND embedded ${page}/index.html)
else()
  set(page "")
endif()

add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -Dpage=${page} -Dexamples=${examples} -Doutput=embedded.cpp
    -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM)
add_library(tenon_page STATIC ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_include_directories(tenon_page PRIVATE ${PROJECT_SOURCE_DIR}/src)
