# Builds countersign as part of another project. In yours, name the repository with GIT_REPOSITORY and GIT_TAG.
cmake_minimum_required(VERSION 3.22)
project(fetches_countersign LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(countersign SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../..)
FetchContent_MakeAvailable(countersign)

add_executable(marked ../marked/marked.c)
target_link_libraries(marked PRIVATE countersign::runtime)
