pkg_check_modules(DATASET_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL
                  libarchive libisal libjpeg libpng zlib)
feedscope_layer(dataset feedscope_base PkgConfig::DATASET_LIBRARIES ${CMAKE_DL_LIBS})
set_source_files_properties(synth_picture.c PROPERTIES COMPILE_OPTIONS -O3) # to vectorise
file(GLOB command_sources CONFIGURE_DEPENDS pack/*.c survey/*.c)
target_sources(feedscope_dataset PRIVATE ${command_sources})
