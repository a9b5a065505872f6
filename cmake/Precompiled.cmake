# Without optimisation, most of a build's time goes into the headers that all files share.

set(tenon_standard_headers algorithm array atomic bit charconv chrono cmath condition_variable deque filesystem
  functional future map memory mutex numeric optional random ranges set span stop_token string thread unordered_map
  variant vector)

# Has the target use those headers precompiled, and any that follow. The first target of a family compiles them.
function(tenon_precompile target family)
  # Some libraries bring this flag, and Clang wants it on all that share a header or on none.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-pthread>)
  get_property(first GLOBAL PROPERTY tenon_first_of_${family})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
    return()
  endif()
  set_property(GLOBAL PROPERTY tenon_first_of_${family} ${target})
  set(headers ${tenon_standard_headers} ${ARGN})
  list(TRANSFORM headers REPLACE .+ "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
