pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
feedscope_layer(capture feedscope_trace feedscope_monitor PkgConfig::SECCOMP)
add_subdirectory(preload)
