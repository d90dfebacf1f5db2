# Without this file the configs are only slower to read, so a cross build does without.
if(CMAKE_CROSSCOMPILING)
    return()
endif()

add_executable(countersign_parse_configs main.cpp)
target_link_libraries(countersign_parse_configs PRIVATE countersign_measure countersign_options)
target_link_directories(countersign_parse_configs PRIVATE ${PROJECT_BINARY_DIR}/lib)

file(GLOB configs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/cpus/*.yaml ${PROJECT_SOURCE_DIR}/configs/sets/*.yaml)
set(parsed ${PROJECT_BINARY_DIR}/lib/countersign/parsed-configs)
add_custom_command(OUTPUT ${parsed} DEPENDS countersign_parse_configs ${configs}
                   COMMAND countersign_parse_configs ${parsed} ${configs} VERBATIM)
add_custom_target(countersign_parsed_configs ALL DEPENDS ${parsed})
add_dependencies(countersign_product countersign_parsed_configs)
install(FILES ${parsed} DESTINATION lib/countersign)
