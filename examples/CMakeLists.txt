set(programs ahead_of_time circuit heisenberg inspection ising mlp_graph shortest_paths spectral_element)
foreach(name ${programs})
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ricci::ricci)
endforeach()

if(TARGET ricci::mpi)
  target_link_libraries(example_circuit PRIVATE ricci::mpi)
  target_compile_definitions(example_circuit PRIVATE WITH_MPI)
endif()

if(TARGET CUDA::cudart_static)
  target_link_libraries(example_mlp_graph PRIVATE CUDA::cudart_static)
  target_compile_definitions(example_mlp_graph PRIVATE WITH_CUDA_RUNTIME)
endif()

# For the best device of this machine. Without the CPU back end, there may be none.
if(TARGET ricci_cpu)
  ricci_precompile(example_ahead_of_time ahead_of_time.json)
  get_target_property(ahead_of_time_arguments example_ahead_of_time RICCI_PRECOMPILED)
endif()

if(RICCI_BUILD_TESTS)
  foreach(name ${programs})
    add_test(NAME example_${name} COMMAND example_${name} ${${name}_arguments})
    set_tests_properties(example_${name} PROPERTIES ENVIRONMENT RICCI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
                                                    SKIP_REGULAR_EXPRESSION "has no CPU back end")
  endforeach()
  if(TARGET ricci::mpi)
    set_property(TEST example_circuit APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)  # Open MPI leaks.
    ricci_add_mpi_test(example_circuit_on_3_ranks 3 $<TARGET_FILE:example_circuit>)
    set_tests_properties(example_circuit_on_3_ranks PROPERTIES SKIP_REGULAR_EXPRESSION "has no CPU back end")
  endif()
  if(TARGET ricci_cpu)
    set_property(TEST example_ahead_of_time APPEND PROPERTY ENVIRONMENT RICCI_JIT=off)
  endif()
endif()
