feedscope_layer(bench feedscope_dataset feedscope_marks)
# At -O2 GCC leaves these loops scalar.
set_source_files_properties(colour.c resize.c PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
