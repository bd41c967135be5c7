feedscope_layer(analysis feedscope_trace)
file(GLOB subject_sources CONFIGURE_DEPENDS flows/*.c problems/*.c)
target_sources(feedscope_analysis PRIVATE ${subject_sources})
