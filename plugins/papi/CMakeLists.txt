find_path(PAPI_INCLUDE_DIR papi.h)
find_library(PAPI_LIBRARY papi)
find_path(PFM_INCLUDE_DIR perfmon/pfmlib.h)
find_library(PFM_LIBRARY pfm)
if(NOT (PAPI_INCLUDE_DIR AND PAPI_LIBRARY AND PFM_INCLUDE_DIR AND PFM_LIBRARY))
    message(NOTICE "PAPI or libpfm was not found, so the papi backend is left out; install libpapi-dev and libpfm4-dev "
            "(Debian, Ubuntu) or papi-devel and libpfm-devel (Fedora, RHEL); then configure again")
    return()
endif()

add_library(papi_event_set OBJECT event_set.cpp)
target_include_directories(papi_event_set SYSTEM PUBLIC ${PAPI_INCLUDE_DIR} ${PFM_INCLUDE_DIR})
target_link_libraries(papi_event_set PUBLIC ${PAPI_LIBRARY} countersign_runtime countersign_options)

add_executable(papi-helper helper.cpp)
target_link_libraries(papi-helper PRIVATE papi_event_set ${PFM_LIBRARY})
countersign_place(papi-helper libexec/countersign)

countersign_plugin(papi backend.cpp snapshot.cpp)
target_link_libraries(papi_plugin PRIVATE papi_event_set)
add_dependencies(papi_plugin papi-helper)
