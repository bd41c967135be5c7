file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(feedscope_preload MODULE ${sources})
set_target_properties(feedscope_preload PROPERTIES
  OUTPUT_NAME feedscope-preload LIBRARY_OUTPUT_DIRECTORY ${FEEDSCOPE_PARTS_DIRECTORY})
# Fortified and stack-protected code would call into libc and ld.so on paths that must stay bare.
target_compile_options(feedscope_preload PRIVATE
  -O2 -U_FORTIFY_SOURCE -fno-stack-protector -ftls-model=initial-exec -fno-plt)
# Before glibc 2.34, dlsym is in libdl. Binding at load keeps ld.so out of signal handlers.
target_link_options(feedscope_preload PRIVATE
  LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs LINKER:--exclude-libs,ALL
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(feedscope_preload PRIVATE
  feedscope_content -Wl,--push-state,--no-as-needed,-l:libdl.so.2,--pop-state)
install(TARGETS feedscope_preload LIBRARY DESTINATION lib/feedscope)
