# It needs the compiler's IR, which a program gets from ricci_compiler or from the shared library, whichever it links.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ricci_reference OBJECT ${sources})
target_include_directories(ricci_reference PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ricci_reference PUBLIC fmt::fmt)

# The benchmark's check waits on these loops.
set_source_files_properties(lanes.cpp lazy.cpp PROPERTIES COMPILE_OPTIONS -O3)
