find_package(nlohmann_json REQUIRED)

add_executable(bench_calls calls.cpp)
add_executable(bench_dynamic dynamic.cpp)
add_executable(bench_network network.cpp)
target_link_libraries(bench_calls PRIVATE ricci_timer nlohmann_json::nlohmann_json)
target_link_libraries(bench_dynamic PRIVATE ricci_timer)
target_link_libraries(bench_network PRIVATE ricci_timer)
