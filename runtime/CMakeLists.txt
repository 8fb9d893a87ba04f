find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

# Of the toolkit, the build needs only two headers, so the folder nvidia/cu13 of NVIDIA's wheels serves as a root too.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE wheels)
set(roots HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
          PATHS /usr/local/cuda /opt/cuda ${wheels})
find_path(RICCI_CUDA_INCLUDE_DIR cuda.h ${roots} PATH_SUFFIXES include)
find_path(RICCI_NVRTC_INCLUDE_DIR nvrtc.h ${roots} PATH_SUFFIXES include)
find_path(RICCI_NVRTC_DIRECTORY NAMES libnvrtc.so.13 libnvrtc.so.12 libnvrtc.so ${roots} PATH_SUFFIXES lib64 lib)
option(RICCI_WITH_CUDA "Build the CUDA back end if its headers are found" ON)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/mpi/[^/]*$")
add_library(ricci_runtime STATIC ${sources})
set(libraries fmt::fmt ${XXHASH_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(ricci_runtime PUBLIC ricci_codegen_cuda
                                    PRIVATE ${libraries} nlohmann_json::nlohmann_json)
target_include_directories(ricci_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_property(SOURCE cpu/module.cpp PROPERTY COMPILE_DEFINITIONS
                                   RICCI_HAS_CPU_MODULE=$<IF:$<TARGET_EXISTS:ricci_cpu>,true,false>)
set_property(SOURCE base/version.cpp PROPERTY COMPILE_DEFINITIONS RICCI_VERSION="${PROJECT_VERSION}")

# Compiled even where it is not linked, so that it keeps in step with the back end's interface.
add_library(ricci_without_cuda OBJECT cuda/driver/absent.cpp)
target_link_libraries(ricci_without_cuda PRIVATE ricci_compiler)

if(RICCI_WITH_CUDA AND RICCI_CUDA_INCLUDE_DIR AND RICCI_NVRTC_INCLUDE_DIR)
  set(RICCI_HAS_CUDA ON PARENT_SCOPE)
  file(GLOB sources CONFIGURE_DEPENDS cuda/driver/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
  target_sources(ricci_runtime PRIVATE ${sources})
  target_include_directories(ricci_runtime SYSTEM PUBLIC ${RICCI_CUDA_INCLUDE_DIR} ${RICCI_NVRTC_INCLUDE_DIR})
  set_property(SOURCE cuda/driver/nvrtc.cpp PROPERTY COMPILE_DEFINITIONS RICCI_NVRTC_DIRECTORY="${RICCI_NVRTC_DIRECTORY}")
else()
  message(STATUS "Building Ricci without its CUDA back end, which needs cuda.h and nvrtc.h under CUDAToolkit_ROOT")
  set(RICCI_HAS_CUDA OFF PARENT_SCOPE)
  set(stand_in $<TARGET_OBJECTS:ricci_without_cuda>)
  target_sources(ricci_runtime PRIVATE ${stand_in})
endif()
ricci_compile_by_folder(ricci_runtime)

# What programs link: every layer's objects, and only the public headers.
add_library(ricci SHARED $<TARGET_OBJECTS:ricci_compiler> $<TARGET_OBJECTS:ricci_codegen>
                         $<TARGET_OBJECTS:ricci_codegen_cuda>
                         $<TARGET_OBJECTS:ricci_runtime> ${stand_in})
ricci_make_public(ricci ricci)
target_include_directories(ricci PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(ricci PUBLIC cxx_std_20)
target_link_libraries(ricci PRIVATE ${libraries})
target_link_options(ricci PRIVATE LINKER:-Bsymbolic-functions)  # Its calls of its own exports need no table.
