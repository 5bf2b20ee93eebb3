regraft_layer(analysis
  PUBLIC regraft_ir
  PRIVATE ${CMAKE_DL_LIBS})

# The runtime is not linked, but opened when a run first needs it.
target_include_directories(regraft_analysis SYSTEM PRIVATE
  $<TARGET_PROPERTY:onnxruntime::onnxruntime,INTERFACE_INCLUDE_DIRECTORIES>)
set(runtime ${REGRAFT_PRIVATE_PREFIX}$<TARGET_SONAME_FILE_NAME:onnxruntime::onnxruntime>)
set_source_files_properties(runtime.cc PROPERTIES
  COMPILE_DEFINITIONS "ORT_API_MANUAL_INIT;REGRAFT_RUNTIME=\"${runtime}\"")
target_link_options(regraft_analysis INTERFACE
  LINKER:-rpath,$<TARGET_FILE_DIR:onnxruntime::onnxruntime>)
