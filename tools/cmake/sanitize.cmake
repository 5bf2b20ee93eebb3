# One build serves the sanitized tests and the fuzz targets. Our code is instrumented, and the
# libraries that it links are not.
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
  # Clang mangles some of Abseil's templates otherwise than the GCC that built it.
  -fclang-abi-compat=17)
add_link_options(-fsanitize=address,undefined)
# Without the first two, the headers of Abseil and protobuf would not fit their release builds.
add_compile_definitions(NDEBUG NDEBUG_SANITIZER _GLIBCXX_ASSERTIONS)
