pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET GLOBAL libseccomp)
file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(feedscope_capture PRIVATE ${sources})
target_link_libraries(feedscope_capture PUBLIC PkgConfig::SECCOMP)
