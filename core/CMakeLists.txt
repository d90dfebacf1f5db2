find_package(Boost REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
# These two have no file for pkg-config. Their headers are the same for every architecture.
find_path(protozero_INCLUDE_DIR protozero/pbf_writer.hpp NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_path(libiberty_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_library(libiberty_LIBRARY iberty REQUIRED)

# Three libraries, so that a marked program loads only the first. Each is every source below its folders.
set(runtime_folders support runtime)
set(measure_folders run config plan symbols measure)
set(analysis_folders report)
foreach(part runtime measure analysis)
    list(TRANSFORM ${part}_folders APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    list(FILTER sources EXCLUDE REGEX "/core/(symbols/dwarf|support/topology)/")
    add_library(countersign_${part} SHARED ${sources})
    add_library(countersign::${part} ALIAS countersign_${part})
    set_target_properties(countersign_${part} PROPERTIES EXPORT_NAME ${part} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_compile_features(countersign_${part} PUBLIC cxx_std_20)
    target_include_directories(countersign_${part}
        PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    target_link_libraries(countersign_${part} PRIVATE countersign_options Boost::headers Threads::Threads
                          ${CMAKE_DL_LIBS})
    # Nothing is bound lazily, since the binder would run inside what is being counted.
    target_link_options(countersign_${part} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                        LINKER:-Bsymbolic-functions LINKER:-z,now)
    countersign_place(countersign_${part} lib EXPORT countersign)
endforeach()

set_target_properties(countersign_runtime PROPERTIES OUTPUT_NAME countersign)
# Thread-exit handlers must outlive a dlclose.
target_link_options(countersign_runtime PRIVATE LINKER:-z,nodelete)

target_link_libraries(countersign_measure PUBLIC countersign_runtime
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json yaml-cpp)
target_link_libraries(countersign_analysis PUBLIC countersign_measure
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::zlib)
target_include_directories(countersign_analysis SYSTEM PRIVATE ${protozero_INCLUDE_DIR})

# Makes libcountersign_NAME.so from FOLDER, for the library PART to load when it needs it.
function(countersign_on_demand name part folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(countersign_${name} MODULE ${sources})
    target_link_libraries(countersign_${name} PRIVATE countersign_runtime countersign_options ${ARGN})
    countersign_place(countersign_${name} lib)
    add_dependencies(countersign_${part} countersign_${name})
endfunction()
countersign_on_demand(topology measure support/topology PkgConfig::hwloc)
countersign_on_demand(symbols measure symbols/dwarf Boost::headers PkgConfig::libdw ${libiberty_LIBRARY})
target_include_directories(countersign_symbols SYSTEM PRIVATE ${libiberty_INCLUDE_DIR})
target_link_options(countersign_symbols PRIVATE LINKER:--exclude-libs=ALL)
# Only the simulator tells heap blocks apart, and on x86-64 that needs Zydis anyway.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    find_package(zydis 4 QUIET)
endif()
if(zydis_FOUND)
    target_link_libraries(countersign_symbols PRIVATE Zydis::Zydis)
    target_compile_definitions(countersign_symbols PRIVATE COUNTERSIGN_HAS_ZYDIS)
endif()

add_library(countersign_core INTERFACE)
add_library(countersign::core ALIAS countersign_core)
set_target_properties(countersign_core PROPERTIES EXPORT_NAME core)
target_link_libraries(countersign_core INTERFACE countersign_analysis)
target_link_options(countersign_core INTERFACE LINKER:--as-needed)
install(TARGETS countersign_core EXPORT countersign)

countersign_add_folders(core)
countersign_add_folders(core/libexec)
