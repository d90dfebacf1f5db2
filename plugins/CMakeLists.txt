countersign_add_folders(plugins)

# Makes backend NAME the one that serves in ROLE where none is named: see core/support/default_backends.hpp.
function(countersign_default_backend role name)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/countersign/default/${role} CONTENT "${name}\n")
    install(FILES ${PROJECT_BINARY_DIR}/lib/countersign/default/${role} DESTINATION lib/countersign/default)
endfunction()

countersign_default_backend(hardware perf_event)
countersign_default_backend(simulation simulator)
countersign_default_backend(saved_counts vtune)
