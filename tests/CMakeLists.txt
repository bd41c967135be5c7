pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include_directories(support)
file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE feedscope_core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(test_dataset_records PRIVATE z)

add_executable(list_marks support/list_marks.c)
target_link_libraries(list_marks PRIVATE feedscope_core)

pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3)
add_executable(slow_fs support/slow_fs.c)
target_link_libraries(slow_fs PRIVATE PkgConfig::FUSE)

add_executable(made_up_trace support/made_up_trace.c)
target_link_libraries(made_up_trace PRIVATE feedscope_core)

add_executable(made_up_job support/made_up_job.c)
target_link_libraries(made_up_job PRIVATE feedscope_core)

add_executable(damage_log support/damage_log.c)
target_link_libraries(damage_log PRIVATE feedscope_api sanitizers)

add_subdirectory(fuzz)
add_subdirectory(workloads)
