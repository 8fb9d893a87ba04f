add_executable(example_ising ising.cpp)
target_link_libraries(example_ising PRIVATE ricci::ricci)

if(RICCI_BUILD_TESTS)
  add_test(NAME example_ising COMMAND example_ising)
  # Without the CPU back end, a machine may have no device to run on.
  set_tests_properties(example_ising PROPERTIES ENVIRONMENT RICCI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
                                                SKIP_REGULAR_EXPRESSION "has no CPU back end")
endif()
