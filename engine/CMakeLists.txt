regraft_embed(builtin_files.cc
  FOLDER ${PROJECT_SOURCE_DIR}/rules SUFFIXES .yaml
  HEADER engine/builtin_files.h FUNCTION regraft::engine::builtin_files)

regraft_layer(engine
  SOURCES
    audit.cc builtin_files.cc commit.cc constant_range.cc contradictions.cc driver.cc edit.cc editor.cc inline.cc library.cc lineage.cc pass.cc
    naming.cc node_speller.cc number_types.cc opset_breaks.cc plan.cc rule_builder.cc rule_file.cc size_builder.cc target.cc target_file.cc yaml.cc
    explain.cc misses.cc rule_watcher.cc search.cc
    passes/convert_opset.cc passes/cse.cc passes/fold_constants.cc passes/freeze_initializers.cc
    passes/infer_shapes.cc passes/inline_functions.cc passes/pin_shapes.cc passes/promote_rank.cc passes/prune.cc
    passes/replace_tensors.cc passes/restore_outputs.cc passes/share_shapes.cc
  PUBLIC regraft_matcher
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto re2::re2 yaml-cpp::yaml-cpp)
