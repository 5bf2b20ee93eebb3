file(GLOB_RECURSE rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.yaml)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_rules.cmake)
add_custom_command(
  OUTPUT builtin_files.cc
  COMMAND ${CMAKE_COMMAND} -DRULES=${PROJECT_SOURCE_DIR}/rules -DOUTPUT=builtin_files.cc -P ${embed}
  DEPENDS ${embed} ${rule_files}
  VERBATIM)

regraft_layer(engine
  SOURCES
    audit.cc builtin_files.cc commit.cc constant_range.cc contradictions.cc driver.cc edit.cc editor.cc inline.cc library.cc lineage.cc pass.cc
    naming.cc node_speller.cc number_types.cc opset_breaks.cc plan.cc rule_builder.cc rule_file.cc size_builder.cc target.cc target_file.cc yaml.cc
    passes/convert_opset.cc passes/cse.cc passes/fold_constants.cc passes/freeze_initializers.cc
    passes/infer_shapes.cc passes/inline_functions.cc passes/pin_shapes.cc passes/promote_rank.cc passes/prune.cc
    passes/replace_tensors.cc passes/restore_outputs.cc passes/share_shapes.cc
  PUBLIC regraft_matcher
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto re2::re2 yaml-cpp::yaml-cpp)
