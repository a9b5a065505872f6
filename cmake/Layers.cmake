function(tenon_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wnon-virtual-dtor
    # Designated initializers leave fields at their defaults on purpose.
    -Wno-missing-field-initializers
    # g++ 12 sees overlaps in std::string that are not there.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<BOOL:${TENON_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Makes the library tenon_NAME from src/NAME. USES is what its headers need, PRIVATE what only its sources do.
function(tenon_layer name)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    add_library(tenon_${name} INTERFACE)
    target_link_libraries(tenon_${name} INTERFACE ${ARG_USES})
    return()
  endif()
  add_library(tenon_${name} STATIC ${sources})
  target_include_directories(tenon_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(tenon_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  tenon_warnings(tenon_${name})
endfunction()
