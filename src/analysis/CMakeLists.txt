feedscope_layer(analysis feedscope_trace)
file(GLOB flows_sources CONFIGURE_DEPENDS flows/*.c)
target_sources(feedscope_analysis PRIVATE ${flows_sources})
