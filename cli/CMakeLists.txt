find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(ricci_timer STATIC bench/timer.cpp)
target_include_directories(ricci_timer PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ricci_timer PUBLIC ricci::ricci fmt::fmt ${CMAKE_DL_LIBS})
if(RICCI_HAS_CUDA)
  target_sources(ricci_timer PRIVATE bench/cuda_timer.cpp)
  target_include_directories(ricci_timer SYSTEM PUBLIC ${RICCI_CUDA_INCLUDE_DIR})
  target_compile_definitions(ricci_timer PUBLIC RICCI_HAS_CUDA)
endif()

# The tests read suites too. They link the static Ricci and the program the shared one, so this names neither.
add_library(ricci_suites STATIC bench/suite.cpp support.cpp)
target_include_directories(ricci_suites PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ricci_suites PUBLIC fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp bench/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(cuda_timer|timer|suite|support)\\.cpp$")
add_library(ricci_cli_objects OBJECT ${sources})
target_link_libraries(ricci_cli_objects PUBLIC ricci_timer CLI11::CLI11 OpenMP::OpenMP_CXX
                                        PRIVATE nlohmann_json::nlohmann_json)
ricci_compile_by_folder(ricci_cli_objects)

# The scripts in bench/ read the same file.
set(rates_file ${PROJECT_SOURCE_DIR}/bench/h100_rates.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rates_file})
file(STRINGS ${rates_file} lines)
list(POP_FRONT lines card rates)
set_property(SOURCE bench/floor.cpp PROPERTY COMPILE_DEFINITIONS RICCI_H100_NAME="${card}" RICCI_H100_RATES="${rates}")

# Reading arguments is slow to optimise and quick to run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(ricci_cli)
target_link_libraries(ricci_cli PRIVATE ricci_cli_objects ricci_suites ricci_reference)
add_executable(ricci::cli ALIAS ricci_cli)
set_target_properties(ricci_cli PROPERTIES OUTPUT_NAME ricci EXPORT_NAME cli)
