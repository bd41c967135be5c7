pkg_check_modules(IMPORT REQUIRED IMPORTED_TARGET libdeflate yajl zlib)
find_package(BZip2 REQUIRED)
feedscope_layer(import feedscope_trace feedscope_content PkgConfig::IMPORT BZip2::BZip2)
file(GLOB formats CONFIGURE_DEPENDS */*.c)
target_sources(feedscope_import PRIVATE ${formats})

# The readers of TensorFlow's messages are generated outside src/, where the linters do not look.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c>=1.3)
find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
foreach(name input_pipeline xplane)
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${generated} ${name}.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/profiles DEPENDS profiles/${name}.proto)
  target_sources(feedscope_import PRIVATE ${generated}/${name}.pb-c.c)
endforeach()
target_include_directories(feedscope_import SYSTEM PRIVATE ${generated})
target_link_libraries(feedscope_import PUBLIC PkgConfig::PROTOBUF_C)
