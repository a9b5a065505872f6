function(tenon_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wnon-virtual-dtor
    # Designated initializers leave fields at their defaults on purpose.
    -Wno-missing-field-initializers
    # g++ 12 sees overlaps in std::string that are not there.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # Clang blames the caller for a deprecated call within g++ 12's std::stable_sort.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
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
    set_target_properties(tenon_${name} PROPERTIES EXPORT_NAME layer_${name})
    return()
  endif()
  add_library(tenon_${name} STATIC ${sources})
  target_include_directories(tenon_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(tenon_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  # So that a user's shared library can link to it, at no cost to the calls within it.
  set_target_properties(tenon_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME layer_${name})
  target_compile_options(tenon_${name} PRIVATE -fno-semantic-interposition)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT TENON_INSTALL)
    set_target_properties(tenon_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  tenon_warnings(tenon_${name})
  if(TENON_PRECOMPILE)
    tenon_precompile(tenon_${name} layers fmt/format.h)
  endif()
endfunction()

# Makes tenon::NAME, which gives its users the public headers and no others.
function(tenon_product name)
  cmake_parse_arguments(ARG "" "FROM" "" ${ARGN})
  add_library(tenon_public_${name} INTERFACE)
  add_library(tenon::${name} ALIAS tenon_public_${name})
  set_target_properties(tenon_public_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(tenon_public_${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(tenon_public_${name} INTERFACE cxx_std_20)
  target_link_libraries(tenon_public_${name} INTERFACE $<LINK_ONLY:${ARG_FROM}>)
endfunction()
