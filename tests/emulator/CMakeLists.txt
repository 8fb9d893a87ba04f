# Linked statically, so that the tests start on a machine without Boost.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

set(RICCI_EMULATOR_CACHE ${PROJECT_BINARY_DIR}/emulator-cache CACHE PATH "Where the emulator keeps what it builds")

ricci_embed_headers(host_headers.cpp.in host_headers.cpp device/*.cuh device/*.hpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
add_library(ricci_emulator STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/host_headers.cpp)
target_link_libraries(ricci_emulator PUBLIC ricci_runtime
                                     PRIVATE ricci_test_support Boost::context ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(ricci_emulator SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
ricci_compile_by_folder(ricci_emulator)
set_property(SOURCE tensor_core.cpp PROPERTY COMPILE_OPTIONS -O3)
set_property(SOURCE module.cpp PROPERTY COMPILE_DEFINITIONS RICCI_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                                                            RICCI_MODULE_CACHE="${RICCI_EMULATOR_CACHE}")

# These sanitizers cannot follow fibers. The emulator checks each access of a kernel itself.
target_compile_options(ricci_emulator PRIVATE -fno-sanitize=address,thread)
