# A macro, so that it returns from this file.
macro(leave_out_simulator reason remedy)
    message(NOTICE "${reason}, so the simulator backend is left out; ${remedy}")
    # Another Valgrind may be there next time.
    unset(valgrind_FOUND CACHE)
    return()
endmacro()

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    leave_out_simulator("This build is not for x86-64" "without a PMU, install valgrind and use -b cachegrind")
endif()

string(CONCAT install_valgrind "install valgrind (Debian, Ubuntu) or valgrind-devel and valgrind-tools-devel (Fedora), "
       "or build Valgrind and add it to PKG_CONFIG_PATH (RHEL); then configure again")
pkg_check_modules(valgrind QUIET valgrind)
if(valgrind_FOUND)
    pkg_get_variable(valgrind_platform valgrind platform)
    pkg_get_variable(valgrind_load_address valgrind valt_load_address)
endif()
if(NOT valgrind_platform STREQUAL "amd64-linux")
    leave_out_simulator("pkg-config finds no Valgrind for x86-64" "${install_valgrind}")
endif()

set(valgrind_archives "")
foreach(part coregrind vex gcc-sup)
    find_library(valgrind_${part}_archive lib${part}-amd64-linux.a HINTS ${valgrind_LIBRARY_DIRS} NO_CACHE)
    if(NOT valgrind_${part}_archive)
        leave_out_simulator("Valgrind's lib${part}-amd64-linux.a was not found" "${install_valgrind}")
    endif()
    list(APPEND valgrind_archives ${valgrind_${part}_archive})
endforeach()

# tool/internals.cpp replaces these. The linker can do that only for a call from one object file to another, and would
# otherwise say nothing, so each must appear as undefined somewhere.
set(wrapped_valgrind_symbols
    LibVEX_Translate do_iropt_BB do_minimal_initial_iropt_BB sanityCheckIRSB
    vgPlain_am_mmap_anon_float_valgrind vgPlain_di_notify_mmap vgPlain_disp_cp_evcheck_fail
    vgPlain_disp_run_translations vgPlain_do_exec vgPlain_env_setenv vgPlain_find_executable vgPlain_getenv
    vgPlain_init_Threads vgPlain_should_we_trace_this_child vgPlain_sigtimedwait_zero vgPlain_split_up_argv)
execute_process(COMMAND ${CMAKE_NM} --undefined-only ${valgrind_archives} OUTPUT_VARIABLE called ERROR_QUIET)
foreach(symbol IN LISTS wrapped_valgrind_symbols)
    string(FIND "${called}" " ${symbol}\n" position)
    if(position EQUAL -1)
        leave_out_simulator("${symbol} cannot be replaced in Valgrind ${valgrind_VERSION}"
                            "build Valgrind 3.18 to 3.27 without link-time optimisation, and add it to PKG_CONFIG_PATH")
    endif()
endforeach()

# The markers call on the simulator through <valgrind/valgrind.h>, wherever this Valgrind keeps it.
list(TRANSFORM valgrind_INCLUDE_DIRS REPLACE "/valgrind/?$" "" OUTPUT_VARIABLE valgrind_include_roots)
foreach(target countersign_runtime countersign_foreign_markers)
    target_include_directories(${target} SYSTEM PRIVATE ${valgrind_include_roots})
endforeach()

include_directories(.)
add_subdirectory(tool)
countersign_plugin(simulator backend.cpp events.cpp outcome.cpp profile_reader.cpp simulated_run.cpp snapshot.cpp)
target_include_directories(simulator_plugin SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
add_dependencies(simulator_plugin simulator_tool)
