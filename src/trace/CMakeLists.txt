pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
feedscope_layer(trace feedscope_base PkgConfig::ZSTD)
# Its loops over columns are several times faster when vectorised.
set_source_files_properties(columns.c PROPERTIES COMPILE_OPTIONS -O3)
