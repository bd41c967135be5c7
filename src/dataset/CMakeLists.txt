pkg_check_modules(DATASET_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL
                  libarchive libisal libjpeg libpng zlib)
feedscope_layer(dataset feedscope_base PkgConfig::DATASET_LIBRARIES ${CMAKE_DL_LIBS})
set_source_files_properties(synth_picture.c PROPERTIES COMPILE_OPTIONS -O3) # to vectorise
