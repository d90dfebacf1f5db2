countersign_tests(machines dead_events_test.cpp every_machine_test.cpp hybrid_test.cpp limits_test.cpp set_id_test.cpp)
add_dependencies(machines_tests mock_intel countersign_product)

countersign_test_program(machines steps steps.c)
target_compile_options(steps PRIVATE -g)
target_link_libraries(steps PRIVATE countersign_runtime)
if(COUNTERSIGN_SANITIZE)
    # It loads a sanitized library.
    target_link_options(steps PRIVATE -fsanitize=${COUNTERSIGN_SANITIZE})
endif()
