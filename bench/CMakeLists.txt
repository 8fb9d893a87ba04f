find_package(nlohmann_json REQUIRED)

foreach(name calls dynamic dynamic_products network shapes spellings)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE ricci_timer)
endforeach()
target_link_libraries(bench_calls PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(bench_spellings PRIVATE -O3 -march=native)
