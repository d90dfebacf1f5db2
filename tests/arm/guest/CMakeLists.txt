# What runs inside the emulated Arm machine. scripts/test-arm builds and boots it.
cmake_minimum_required(VERSION 3.22)
project(countersign_arm_tests LANGUAGES C CXX)

set(COUNTERSIGN_BATCH_SIZE 40 CACHE STRING "")
add_subdirectory(../../.. product EXCLUDE_FROM_ALL)
# To keep the build short: only what runs inside a measured program is optimised, and the importers are left out.
target_compile_options(countersign_measure PRIVATE -O0)
get_target_property(measure_sources countersign_measure SOURCES)
list(FILTER measure_sources EXCLUDE REGEX "/core/config/import/")
set_target_properties(countersign_measure PROPERTIES SOURCES "${measure_sources}")

find_package(GTest REQUIRED)
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(arm_tests boot.cpp ${tests})
target_compile_options(arm_tests PRIVATE -O0)
target_link_libraries(arm_tests PRIVATE countersign::measure countersign_warnings GTest::gtest)
add_dependencies(arm_tests perf_event_plugin)

add_executable(arm_loop loop.cpp)
target_compile_options(arm_loop PRIVATE -g)
target_link_libraries(arm_loop PRIVATE countersign::runtime countersign_warnings)

set_target_properties(arm_tests PROPERTIES UNITY_BUILD ON)
set_target_properties(arm_tests arm_loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY product/bin SKIP_BUILD_RPATH ON)
