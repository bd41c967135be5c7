feedscope_layer(monitor feedscope_trace ${CMAKE_DL_LIBS})
