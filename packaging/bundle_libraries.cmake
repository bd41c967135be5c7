# An install step that copies the shared libraries that the installed files need beside them.

set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(GLOB modules "${prefix}/lib/feedscope/*.so")
# MPI has to be the cluster's own.
list(FILTER modules EXCLUDE REGEX "/mpi[.]so$")
# glibc and GCC's run-time libraries are on every system, and must not be older than it.
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES "${prefix}/bin/feedscope" LIBRARIES "${prefix}/lib/libfeedscope.so.0" MODULES ${modules}
  RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX conflicts
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc[+][+])[.]so")

file(MAKE_DIRECTORY "${prefix}/lib/feedscope/libraries/licences")
foreach(library ${libraries})
  # A wheel cannot hold links, so the file takes the name that the loader asks for.
  get_filename_component(name "${library}" NAME)
  file(REAL_PATH "${library}" real)
  file(COPY_FILE "${real}" "${prefix}/lib/feedscope/libraries/${name}" ONLY_IF_DIFFERENT)

  # dpkg may know a file of /usr/lib as one of /lib.
  string(REGEX REPLACE "^/usr" "*" pattern "${real}")
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS "/usr/share/doc/${package}/copyright")
    file(COPY_FILE "/usr/share/doc/${package}/copyright"
         "${prefix}/lib/feedscope/libraries/licences/${package}")
  endif()
endforeach()
