pkg_check_modules(DATASET_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL
                  libarchive libisal libjpeg liblzma libpng lmdb)
find_library(CSV_LIBRARY csv REQUIRED)
target_link_libraries(feedscope_core PUBLIC PkgConfig::DATASET_LIBRARIES ${CSV_LIBRARY})

# Builds the C files of NAME_plugin as lib/feedscope/FILE.so. The other arguments are libraries.
function(add_format_plugin name file)
  file(GLOB sources CONFIGURE_DEPENDS ${name}_plugin/*.c)
  add_library(${name}_plugin MODULE ${sources})
  target_link_libraries(${name}_plugin PRIVATE feedscope_base ${ARGN})
  set_target_properties(${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${file}
                        LIBRARY_OUTPUT_DIRECTORY ${FEEDSCOPE_PARTS_DIRECTORY})
  feedscope_finds_bundled_libraries(${name}_plugin .)
  install(TARGETS ${name}_plugin LIBRARY DESTINATION lib/feedscope)
endfunction()

pkg_search_module(HDF5 IMPORTED_TARGET hdf5-serial>=1.10.5 hdf5>=1.10.5)
pkg_check_modules(LZF IMPORTED_TARGET liblzf)
if(HDF5_FOUND AND LZF_FOUND)
  add_format_plugin(hdf5 hdf5 PkgConfig::HDF5 PkgConfig::LZF)
endif()

pkg_check_modules(IMAGE_LIBRARIES IMPORTED_TARGET libwebp libtiff-4 stb)
find_library(GIF_LIBRARY gif)
if(IMAGE_LIBRARIES_FOUND AND GIF_LIBRARY)
  add_format_plugin(image images PkgConfig::IMAGE_LIBRARIES ${GIF_LIBRARY})
endif()
