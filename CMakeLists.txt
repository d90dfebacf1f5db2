cmake_minimum_required(VERSION 3.22)
project(countersign VERSION 0.1.0 DESCRIPTION "Counts cache misses and says how far each number can be trusted"
        LANGUAGES C CXX)

option(COUNTERSIGN_TESTS "Build the tests and the benchmarks" OFF)
option(COUNTERSIGN_WERROR "Treat warnings as errors" OFF)
set(COUNTERSIGN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(COUNTERSIGN_BATCH_SIZE 24 CACHE STRING "Sources per unit of a unity build; 0 for all of a target's")

# From CMake 3.30 on, Boost is found through its own files.
if(POLICY CMP0167)
    cmake_policy(SET CMP0167 NEW)
endif()

include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(cli)
add_subdirectory(plugins)
if(EXISTS ${PROJECT_SOURCE_DIR}/experiments/CMakeLists.txt)
    add_subdirectory(experiments)
endif()

if(COUNTERSIGN_TESTS)
    enable_testing()
    add_subdirectory(tests)
    countersign_add_folders(benchmarks)
endif()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
endif()
