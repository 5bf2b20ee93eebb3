function(regraft_fuzz_target name layer)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${name}.cc)
  target_link_libraries(fuzz-${name} PRIVATE regraft_common ${layer})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

regraft_fuzz_target(model regraft_graph)
regraft_fuzz_target(rules regraft_engine)
