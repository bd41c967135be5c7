feedscope_layer(capture feedscope_trace)
add_subdirectory(preload)
