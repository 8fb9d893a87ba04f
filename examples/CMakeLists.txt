foreach(name ising shortest_paths)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ricci::ricci)

  if(RICCI_BUILD_TESTS)
    add_test(NAME example_${name} COMMAND example_${name})
    # Without the CPU back end, a machine may have no device to run on.
    set_tests_properties(example_${name} PROPERTIES ENVIRONMENT RICCI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
                                                    SKIP_REGULAR_EXPRESSION "has no CPU back end")
  endif()
endforeach()
