find_package(nlohmann_json REQUIRED)

countersign_tests(formats configs_test.cpp runs_test.cpp)
target_link_libraries(formats_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(formats_tests countersign_product)
