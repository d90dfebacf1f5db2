find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/requirements.cpp support/shell.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC COUNTERSIGN_BUILD_DIR="${PROJECT_BINARY_DIR}"
                           COUNTERSIGN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" COUNTERSIGN_SANITIZERS="${COUNTERSIGN_SANITIZE}")
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(test_support PUBLIC countersign::core countersign_options GTest::gmock_main rapidcheck fmt::fmt)

# countersign_tests(AREA SOURCE...) makes target AREA_tests. Name the plugins it needs with add_dependencies.
function(countersign_tests area)
    add_executable(${area}_tests ${ARGN})
    set_target_properties(${area}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(${area}_tests PRIVATE test_support)
    add_dependencies(${area}_tests countersign_cli)
    gtest_discover_tests(${area}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         PROPERTIES TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

# countersign_test_program(AREA NAME SOURCE...) makes a program for AREA's tests to measure. It is never sanitized.
function(countersign_test_program area name)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs
                          UNITY_BUILD OFF)
    target_link_libraries(${name} PRIVATE countersign_warnings Threads::Threads)
    add_dependencies(${area}_tests ${name})
endfunction()

countersign_add_folders(tests)
