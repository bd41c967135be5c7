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

# The page of an experiment's evaluation is included in the same way as the report's.
file(GLOB experiment_sources CONFIGURE_DEPENDS experiment/*.c)
target_sources(feedscope_output PRIVATE ${experiment_sources})
set(evaluation_page ${CMAKE_CURRENT_SOURCE_DIR}/experiment/page.html)
set_source_files_properties(experiment/evaluation_page.c PROPERTIES
  OBJECT_DEPENDS ${evaluation_page} COMPILE_DEFINITIONS "EVALUATION_PAGE=\"${evaluation_page}\"")
