find_path(LIKWID_INCLUDE_DIR likwid.h)
find_library(LIKWID_LIBRARY likwid)
if(NOT (LIKWID_INCLUDE_DIR AND LIKWID_LIBRARY))
    message(NOTICE "LIKWID was not found (likwid), so the likwid backend is left out")
    return()
endif()

# LIKWID is under the GPL, version 3. Only the two binaries below link it.
add_library(likwid_shared OBJECT exchange.cpp perfmon.cpp register_counters.cpp task_counters.cpp)
target_include_directories(likwid_shared SYSTEM PUBLIC ${LIKWID_INCLUDE_DIR})
target_link_libraries(likwid_shared PUBLIC ${LIKWID_LIBRARY} countersign_runtime countersign_options)

add_executable(likwid-helper helper.cpp keeper.cpp launcher.cpp visited_cpus.cpp)
target_link_libraries(likwid-helper PRIVATE likwid_shared ${CMAKE_DL_LIBS})
target_link_options(likwid-helper PRIVATE LINKER:-z,now)
countersign_place(likwid-helper libexec/countersign)

countersign_plugin(likwid backend.cpp counting.cpp events.cpp cpu_owners.cpp snapshot.cpp)
target_link_libraries(likwid_plugin PRIVATE likwid_shared)
add_dependencies(likwid_plugin likwid-helper)
set_target_properties(likwid_plugin likwid-helper PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
