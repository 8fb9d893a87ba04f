# The program with a Plan::run that makes mistakes, to show that `bench` finds them.
add_executable(ricci_faulty faulty_run.cpp)
target_link_libraries(ricci_faulty PRIVATE ricci_cli_objects ricci_suites ricci_reference)

set(RICCI_PYTHON ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH "A Python with NumPy and pytest")
add_test(NAME command_line
         COMMAND sh -c [[test -x "$0" || exit 77; exec "$0" -B -m pytest -q -rs -p no:cacheprovider]] ${RICCI_PYTHON}
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command_line PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
  "RICCI_BUILD_DIR=${PROJECT_BINARY_DIR};RICCI_HAS_CUDA=$<BOOL:${RICCI_HAS_CUDA}>;RICCI_HAS_CPU=$<TARGET_EXISTS:ricci_cpu>")
