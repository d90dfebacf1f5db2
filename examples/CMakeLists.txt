# The examples, as a project of their own: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=INSTALLED_TREE
cmake_minimum_required(VERSION 3.22)
project(countersign_examples LANGUAGES C CXX)

find_package(countersign REQUIRED)

# Markers, Counters and plugins need only the small library, which countersign::core includes.
add_executable(marked marked/marked.c)
target_link_libraries(marked PRIVATE countersign::runtime)

add_executable(eviction_set eviction_set/eviction_set.cpp)
target_link_libraries(eviction_set PRIVATE countersign::core)

add_executable(miss_budget tool/miss_budget.cpp)
target_link_libraries(miss_budget PRIVATE countersign::core)

add_library(rusage MODULE plugin/rusage.cpp)
set_target_properties(rusage PROPERTIES PREFIX "")
target_link_libraries(rusage PRIVATE countersign::runtime)

find_package(benchmark)
if(benchmark_FOUND)
    add_executable(misses_per_iteration benchmark/misses_per_iteration.cpp)
    target_link_libraries(misses_per_iteration PRIVATE countersign::core benchmark::benchmark)
endif()
