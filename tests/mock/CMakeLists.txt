# Target mock_intel makes the launcher `mock-intel`, among the test programs, and all that it needs. See README.md.
set(mock ${CMAKE_CURRENT_BINARY_DIR})
configure_file(mock-intel ${PROJECT_BINARY_DIR}/tests/programs/mock-intel COPYONLY)
add_custom_target(mock_intel)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    return()
endif()

# One library for each way to trap CPUID; the launcher picks. They are never sanitized.
foreach(method fault patch)
    add_library(mock_intel_${method} MODULE config.c cpuid.c cpuinfo.c events.c machine.c msr.c open.c paths.c read.c
                schedule.c signals.c)
    target_link_libraries(mock_intel_${method} PRIVATE countersign_warnings Threads::Threads ${CMAKE_DL_LIBS})
    target_compile_options(mock_intel_${method} PRIVATE -O2 -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks)
    target_link_options(mock_intel_${method} PRIVATE LINKER:-z,now)
    add_dependencies(mock_intel mock_intel_${method})
endforeach()
target_sources(mock_intel_patch PRIVATE length.c patch.c)
target_compile_definitions(mock_intel_patch PRIVATE PATCH_CPUID)
set_target_properties(mock_intel_fault mock_intel_patch PROPERTIES UNITY_BUILD OFF)

file(GLOB machines RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS machines/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS make-root ${machines})
foreach(machine IN LISTS machines)
    execute_process(COMMAND ./make-root ${mock}/${machine} machines/kaby-lake ${machine}
                    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
