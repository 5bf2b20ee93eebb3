regraft_layer(analysis
  PUBLIC regraft_ir
  PRIVATE $<COMPILE_ONLY:onnxruntime::onnxruntime> ${CMAKE_DL_LIBS})

# The runtime is not linked, but opened when a run first needs it.
set_source_files_properties(runtime.cc PROPERTIES COMPILE_DEFINITIONS
  "ORT_API_MANUAL_INIT;REGRAFT_RUNTIME=\"$<TARGET_SONAME_FILE_NAME:onnxruntime::onnxruntime>\"")
target_link_options(regraft_analysis INTERFACE
  LINKER:-rpath,$<TARGET_FILE_DIR:onnxruntime::onnxruntime>)
