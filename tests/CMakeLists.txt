find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ricci_tests ${sources})
target_link_libraries(ricci_tests PRIVATE ricci_codegen_cuda Catch2::Catch2)

# Test cases are slow to optimise and quick to run. The reference and the emulator are the other way round.
list(FILTER sources INCLUDE REGEX "(_test|/main)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)

add_test(NAME ricci_tests COMMAND ricci_tests)
