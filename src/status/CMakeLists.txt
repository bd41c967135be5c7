# As in import/, the code for the messages is generated outside src/.
set(generated ${PROJECT_BINARY_DIR}/generated/tensorboard_event.pb-c)
add_custom_command(OUTPUT ${generated}.c ${generated}.h
  COMMAND ${PROTOC_C} --c_out=${PROJECT_BINARY_DIR}/generated tensorboard_event.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS tensorboard_event.proto)
add_library(feedscope_event_messages STATIC ${generated}.c)
target_link_libraries(feedscope_event_messages PUBLIC feedscope_messages)
target_link_libraries(feedscope_core PRIVATE feedscope_event_messages)
