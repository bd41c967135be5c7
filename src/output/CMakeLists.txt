feedscope_layer(output feedscope_diagnose feedscope_dataset feedscope_bench feedscope_import)

# The report's page is real files, which the assembler includes in report.c.
file(GLOB report_sources CONFIGURE_DEPENDS report/*.c)
file(GLOB report_page CONFIGURE_DEPENDS report/page/*)
target_sources(feedscope_output PRIVATE ${report_sources})
target_link_libraries(feedscope_output PUBLIC m)
set_source_files_properties(report/report.c PROPERTIES OBJECT_DEPENDS "${report_page}"
  COMPILE_DEFINITIONS "REPORT_PAGE_DIRECTORY=\"${CMAKE_CURRENT_SOURCE_DIR}/report/page\"")

file(GLOB chrome_sources CONFIGURE_DEPENDS chrome/*.c)
target_sources(feedscope_output PRIVATE ${chrome_sources})
target_link_libraries(feedscope_output PUBLIC feedscope_import)

file(GLOB table_sources CONFIGURE_DEPENDS experiment/*.c problems/*.c)
target_sources(feedscope_output PRIVATE ${table_sources})
# The style of their pages is included in the same way as the report's page.
set(page_style ${CMAKE_CURRENT_SOURCE_DIR}/page.css)
set_source_files_properties(html.c PROPERTIES
  OBJECT_DEPENDS ${page_style} COMPILE_DEFINITIONS "PAGE_STYLE_FILE=\"${page_style}\"")
