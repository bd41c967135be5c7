# What a recorded job imports. It is copied, so that Python's caches stay out of the source.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} feedscope/*.py)
foreach(source ${sources})
  configure_file(${source} ${FEEDSCOPE_PARTS_DIRECTORY}/python/${source} COPYONLY)
endforeach()
install(DIRECTORY feedscope DESTINATION lib/feedscope/python FILES_MATCHING PATTERN *.py)
