# How this project's targets are built. The build tree has the layout of an installed one, so both work the same way.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
# A project that embeds this one may have no build type, and the markers' cost should not depend on that.
add_compile_options($<$<CONFIG:>:-O2>)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Library headers are most of each file's compile time, so a clean build is far shorter in batches.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${COUNTERSIGN_BATCH_SIZE})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
# fmt 8 declares some formatters only in format.h, which comes too late if an earlier source of the batch used core.h.
if(fmt_VERSION VERSION_LESS 9)
    target_compile_options(fmt::fmt INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include fmt/format.h>")
endif()

# Link this for the project's warnings and headers alone. Designated initialisers leave members out on purpose.
add_library(countersign_warnings INTERFACE)
target_include_directories(countersign_warnings INTERFACE ${PROJECT_SOURCE_DIR}/core/include ${PROJECT_SOURCE_DIR}/core)
target_compile_options(countersign_warnings INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                       $<$<BOOL:${COUNTERSIGN_WERROR}>:-Werror>)

# g++ 12 sees overlapping copies in std::string where there are none (its bug 105329).
target_compile_options(countersign_warnings INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
# In a unity build it takes every source for a header, and warns of members whose types are local to one.
target_compile_options(countersign_warnings INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# From g++ 13 on, any reference that a function returns may dangle, it says, if one argument was a temporary.
if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(countersign_warnings INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-dangling-reference>)
endif()
# Clang 19 warns of a deprecated function that libstdc++ 12 calls in std::stable_sort.
target_compile_options(countersign_warnings INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)

# Link this for the warnings and the sanitizers.
add_library(countersign_options INTERFACE)
target_link_libraries(countersign_options INTERFACE countersign_warnings)
if(COUNTERSIGN_SANITIZE)
    target_compile_options(countersign_options INTERFACE -fsanitize=${COUNTERSIGN_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(countersign_options INTERFACE -fsanitize=${COUNTERSIGN_SANITIZE})
endif()

# Builds everything that a user runs.
add_custom_target(countersign_product)

# Builds and installs TARGET in FOLDER of the tree: bin, lib, lib/countersign or libexec/countersign.
function(countersign_place target folder)
    file(RELATIVE_PATH to_lib /${folder} /lib)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
        BUILD_WITH_INSTALL_RPATH ON
        INSTALL_RPATH_USE_LINK_PATH ON
        INSTALL_RPATH "$ORIGIN/${to_lib}")
    install(TARGETS ${target} ${ARGN} DESTINATION ${folder})
    add_dependencies(countersign_product ${target})
endfunction()

# countersign_plugin(NAME SOURCE...) makes target NAME_plugin. NAME may begin with "experiments/".
# Plugins load inside measured programs, so they link the small runtime library and nothing more of the core.
function(countersign_plugin path)
    cmake_path(GET path FILENAME name)
    cmake_path(GET path PARENT_PATH folder)
    add_library(${name}_plugin MODULE ${ARGN})
    set_target_properties(${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name})
    target_link_libraries(${name}_plugin PRIVATE countersign_runtime countersign_options)
    target_link_options(${name}_plugin PRIVATE LINKER:-z,now)
    string(JOIN / folder lib/countersign ${folder})
    countersign_place(${name}_plugin ${folder})
endfunction()

# Adds each folder of PARENT that has a build file, so that a new plugin or test area needs no change elsewhere.
function(countersign_add_folders parent)
    file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
