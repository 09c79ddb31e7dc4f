# For find_package(steadybench), after cmake -Dsteadybench_DIR="$(steadybench include)".
if(NOT TARGET steadybench::steadybench)
  add_library(steadybench::steadybench INTERFACE IMPORTED)
  set_target_properties(steadybench::steadybench PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}")
endif()
