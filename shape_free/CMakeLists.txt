# The shape-free kernels: a program that makes them, and for each back end a module that holds them.
set(gpu_targets sm_80 sm_86 sm_90a sm_100 sm_103 sm_120)
if(DEFINED ENV{RICCI_GPU_TARGETS})
  set(gpu_targets $ENV{RICCI_GPU_TARGETS})
endif()
set(RICCI_GPU_TARGETS "${gpu_targets}" CACHE STRING "The GPU targets that get shape-free kernels")

# Their binaries are kept by their source, so several builds can share a folder.
set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
if(DEFINED ENV{RICCI_BUILD_CACHE})
  set(cache $ENV{RICCI_BUILD_CACHE})
endif()

add_executable(ricci_shape_free cpu.cpp design.cpp main.cpp $<IF:$<BOOL:${RICCI_HAS_CUDA}>,cuda.cpp,no_cuda.cpp>)
target_link_libraries(ricci_shape_free PRIVATE ricci_runtime)
set_target_properties(ricci_shape_free PROPERTIES UNITY_BUILD ${RICCI_UNITY})

# The other arguments are the program's targets.
function(add_kernels back_end)
  set(module ricci_${back_end}_kernels)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${back_end})
  add_custom_command(OUTPUT ${folder}/shipped.bin
    COMMAND ${CMAKE_COMMAND} -E env RICCI_CACHE_DIR=${cache} $<TARGET_FILE:ricci_shape_free> ${folder} ${ARGN}
    DEPENDS ricci_shape_free $<TARGET_NAME_IF_EXISTS:ricci_${back_end}>
    COMMENT "Making the shape-free kernels for ${ARGN}" VERBATIM)
  configure_file(shipped.cpp.in ${folder}/shipped.cpp @ONLY)
  set_property(SOURCE ${folder}/shipped.cpp PROPERTY OBJECT_DEPENDS ${folder}/shipped.bin)
  add_library(${module} MODULE ${folder}/shipped.cpp)
  add_dependencies(ricci ${module})
  set(modules ${modules} ${module} PARENT_SCOPE)
endfunction()

set(modules "")
if(TARGET ricci_cpu)
  add_kernels(cpu cpu)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  file(GLOB sources CONFIGURE_DEPENDS ../runtime/cpu/kernels/*.cpp)
  target_sources(ricci_cpu_kernels PRIVATE ${sources})
  target_link_libraries(ricci_cpu_kernels PRIVATE ricci_compiler OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  target_compile_options(ricci_cpu_kernels PRIVATE -ffp-contract=off)  # Or a lane's bits could depend on its place in a loop.
  target_link_options(ricci_cpu_kernels PRIVATE @${CMAKE_CURRENT_BINARY_DIR}/cpu/objects.rsp LINKER:--no-undefined
                                                LINKER:--strip-debug LINKER:--exclude-libs,ALL LINKER:--gc-sections)
  list(APPEND modules ricci_cpu)
endif()
if(RICCI_HAS_CUDA AND RICCI_NVRTC_DIRECTORY AND RICCI_GPU_TARGETS)
  add_kernels(cuda ${RICCI_GPU_TARGETS})
endif()

# All that the library loads from beside itself.
set(RICCI_MODULES ${modules} PARENT_SCOPE)
