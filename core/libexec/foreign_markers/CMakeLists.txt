# Preloaded into programs that call LIKWID's or PAPI's markers. It is never sanitized, as those programs may not be.
add_library(countersign_foreign_markers MODULE markers.cpp)
target_compile_definitions(countersign_foreign_markers PRIVATE
                           RUNTIME_LIBRARY="libcountersign.so.${PROJECT_VERSION_MAJOR}")
target_compile_options(countersign_foreign_markers PRIVATE -O2 -fno-exceptions)
target_link_libraries(countersign_foreign_markers PRIVATE countersign_warnings ${CMAKE_DL_LIBS})
target_link_options(countersign_foreign_markers PRIVATE LINKER:-z,now LINKER:--as-needed)
countersign_place(countersign_foreign_markers libexec/countersign)
add_dependencies(countersign_measure countersign_foreign_markers)
