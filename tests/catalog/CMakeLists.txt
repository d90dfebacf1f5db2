countersign_tests(catalog check_test.cpp choice_test.cpp commands_test.cpp formula_test.cpp metrics_test.cpp
                  planner_test.cpp under_mock_test.cpp yaml_test.cpp)
add_dependencies(catalog_tests perf_event_plugin)
foreach(optional mock_intel countersign_parsed_configs)
    if(TARGET ${optional})
        add_dependencies(catalog_tests ${optional})
    endif()
endforeach()

countersign_test_program(catalog marked_pages marked_pages.c)
target_link_libraries(marked_pages PRIVATE countersign_runtime)
