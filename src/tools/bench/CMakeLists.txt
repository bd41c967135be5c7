# At -O2 GCC leaves these loops scalar.
set_source_files_properties(image/colour.c image/resize.c TARGET_DIRECTORY feedscope_core
  PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
set_source_files_properties(cluster/shared_sum.c train/optimizer.c train/variables.c
  TARGET_DIRECTORY feedscope_core PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno")

function(bench_plugin name library)
  add_library(${name}_plugin MODULE plugins/${name}.c)
  target_link_libraries(${name}_plugin PRIVATE feedscope_base ${library})
  set_target_properties(${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${FEEDSCOPE_PARTS_DIRECTORY}
                        INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name}_plugin LIBRARY DESTINATION lib/feedscope)
endfunction()

# -DMPI_C_COMPILER=PATH/mpicc chooses among several.
find_package(MPI 3.0 QUIET COMPONENTS C)
if(MPI_C_FOUND)
  bench_plugin(mpi MPI::MPI_C)
endif()

pkg_search_module(CBLAS IMPORTED_TARGET openblas cblas)
if(CBLAS_FOUND)
  bench_plugin(blas PkgConfig::CBLAS)
  feedscope_finds_bundled_libraries(blas_plugin .)
endif()
