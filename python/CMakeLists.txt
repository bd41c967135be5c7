# The package, which recorded jobs import too. It is copied, to keep caches out of the source.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} feedscope/*.py
     feedscope/py.typed)
foreach(source ${sources})
  configure_file(${source} ${FEEDSCOPE_PARTS_DIRECTORY}/python/${source} COPYONLY)
endforeach()
install(DIRECTORY feedscope DESTINATION lib/feedscope/python FILES_MATCHING PATTERN *.py
        PATTERN py.typed PATTERN __pycache__ EXCLUDE)

add_library(python_capsule MODULE capsule.c)
set_target_properties(python_capsule PROPERTIES PREFIX "" OUTPUT_NAME capsule
                      LIBRARY_OUTPUT_DIRECTORY ${FEEDSCOPE_PARTS_DIRECTORY})
install(TARGETS python_capsule LIBRARY DESTINATION lib/feedscope)
