# cmake -DRULES=FOLDER -DOUTPUT=FILE.cc -P embed_rules.cmake
#
# Writes the definition of engine/builtin_files.h, so that the program needs no files beside it.
file(GLOB_RECURSE paths RELATIVE ${RULES} ${RULES}/*.yaml)
list(SORT paths)
set(entries "")
foreach(path ${paths})
  file(READ ${RULES}/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "    {\"${path}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"engine/builtin_files.h\"

std::span<const regraft::engine::BuiltinFile> regraft::engine::builtin_files() {
  static constexpr BuiltinFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
