find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB sources CONFIGURE_DEPENDS *.cpp bench/*.cpp)
list(FILTER sources EXCLUDE REGEX "/cuda_timer\\.cpp$")
add_library(ricci_cli_objects OBJECT ${sources})
target_include_directories(ricci_cli_objects PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ricci_cli_objects PUBLIC ricci::ricci CLI11::CLI11 fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS}
                                        PRIVATE nlohmann_json::nlohmann_json)

if(RICCI_HAS_CUDA)
  target_sources(ricci_cli_objects PRIVATE bench/cuda_timer.cpp)
  target_include_directories(ricci_cli_objects SYSTEM PRIVATE ${RICCI_CUDA_INCLUDE_DIR})
  target_compile_definitions(ricci_cli_objects PRIVATE RICCI_HAS_CUDA)
endif()

# Reading arguments is slow to optimise and quick to run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                COMPILE_DEFINITIONS RICCI_VERSION="${PROJECT_VERSION}")

add_executable(ricci_cli)
target_link_libraries(ricci_cli PRIVATE ricci_cli_objects ricci_reference)
add_executable(ricci::cli ALIAS ricci_cli)
set_target_properties(ricci_cli PROPERTIES OUTPUT_NAME ricci)
