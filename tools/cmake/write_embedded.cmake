# The script that regraft_embed runs at build time; embed.cmake tells what its variables mean.
set(entries "")
foreach(path ${PATHS})
  file(READ ${FOLDER}/${path} bytes HEX)
  # A compiler would give up counting this many characters in a constant expression.
  file(SIZE ${FOLDER}/${path} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "    {\"${path}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"${HEADER}\"

std::span<const regraft::engine::BuiltinFile> ${FUNCTION}() {
  static constexpr regraft::engine::BuiltinFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
