find_package(nlohmann_json REQUIRED)

countersign_plugin(vtune backend.cpp numbers.cpp perf_core_types.cpp perf_row.cpp perf_stat.cpp perf_stat_json.cpp
                   perf_stat_separated.cpp perf_stat_text.cpp saved_text.cpp vtune_header.cpp vtune_report.cpp
                   vtune_rows.cpp)
target_link_libraries(vtune_plugin PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(vtune_plugin PROPERTIES UNITY_BUILD ON)
