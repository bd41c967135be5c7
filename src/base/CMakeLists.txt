pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8.0)
feedscope_layer(base PkgConfig::XXHASH Threads::Threads m ${CMAKE_DL_LIBS})
