feedscope_layer(workflow feedscope_output feedscope_capture feedscope_import feedscope_content feedscope_dataset)
file(GLOB series_sources CONFIGURE_DEPENDS experiment/*.c problems/*.c)
target_sources(feedscope_workflow PRIVATE ${series_sources})

# The benchmark. A link will do in the build tree, since problems run in copies of their folders.
file(MAKE_DIRECTORY ${FEEDSCOPE_PARTS_DIRECTORY})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/problems ${FEEDSCOPE_PARTS_DIRECTORY}/problems SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/problems DESTINATION lib/feedscope
        PATTERN __pycache__ EXCLUDE)

# The public C API. Only what include/feedscope declares is exported.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.c)
add_library(feedscope_api SHARED ${api_sources})
target_link_libraries(feedscope_api PRIVATE feedscope_workflow)
target_link_options(feedscope_api PRIVATE
  LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(feedscope_api PROPERTIES OUTPUT_NAME feedscope SOVERSION 0)
feedscope_finds_bundled_libraries(feedscope_api feedscope)
install(TARGETS feedscope_api LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/feedscope DESTINATION include)
