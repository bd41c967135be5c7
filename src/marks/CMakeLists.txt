# The client once more, for jobs, which must load with any glibc from 2.28 and with no sanitizer.
file(GLOB audit_sources CONFIGURE_DEPENDS audit/*.c)
add_library(feedscope_marks_client SHARED client.c ${audit_sources})
target_include_directories(feedscope_marks_client SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
set_source_files_properties(audit/rows.c PROPERTIES COMPILE_OPTIONS -O3)
set_target_properties(feedscope_marks_client PROPERTIES OUTPUT_NAME feedscope-marks SOVERSION 0)
target_compile_options(feedscope_marks_client PRIVATE -O2 -fno-semantic-interposition)
target_link_options(feedscope_marks_client PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
install(TARGETS feedscope_marks_client LIBRARY DESTINATION lib)
