find_package(nlohmann_json REQUIRED)
find_library(pfm_library pfm)

countersign_tests(cpus encodings_test.cpp eval_test.cpp import_test.cpp libpfm_test.cpp saved_counts_test.cpp
                  shipped_test.cpp vendor_files_test.cpp)
target_link_libraries(cpus_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(cpus_tests vtune_plugin perf_event_plugin mock_intel)
if(pfm_library)
    target_compile_definitions(cpus_tests PRIVATE HAVE_LIBPFM)
    target_link_libraries(cpus_tests PRIVATE ${pfm_library})
endif()
