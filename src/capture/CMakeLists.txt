feedscope_layer(capture feedscope_trace feedscope_monitor)
add_subdirectory(preload)
add_subdirectory(ptrace)
add_subdirectory(bpf)
