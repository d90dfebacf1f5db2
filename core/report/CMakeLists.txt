# The page's style and script are compiled in, so that a report needs no installed file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.css page/page.js)
file(READ page/page.css page_style)
file(READ page/page.js page_script)
configure_file(page/page_assets.hpp.in page_assets.hpp @ONLY)
target_include_directories(countersign_analysis PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(countersign_analysis PRIVATE Boost::headers)
