file(GLOB sources CONFIGURE_DEPENDS *.cpp sampling/*.cpp)
countersign_plugin(perf_event ${sources})
target_include_directories(perf_event_plugin PRIVATE .)

# Apart, so that a program which only counts does not load libdw.
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
countersign_on_demand(unwind_tables measure sampling/unwind_tables PkgConfig::libdw)
