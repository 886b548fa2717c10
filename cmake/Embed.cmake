# convwatch_embed(TARGET FUNCTION BASE FILE...) compiles files, which may be generated, into TARGET as
#   namespace convwatch { std::span<const EmbeddedFile> FUNCTION(); }   // see protocol/embedded_file.h
# They are sorted by name, and a name is the file's path below BASE.
function(convwatch_embed target function base)
  set(files ${ARGN})
  list(SORT files)
  set(data "")
  set(entries "")
  set(index 0)
  foreach(file IN LISTS files)
    file(RELATIVE_PATH name "${base}" "${file}")
    set(symbol "cw_${function}_${index}")
    string(APPEND data
      "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end: .byte 0\n.popsection)\");\n"
      "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
// ccache:disable
#include "protocol/embedded_file.h"
@data@
namespace convwatch {
std::span<const EmbeddedFile> @function@() {
  static const EmbeddedFile files[] = {
@entries@  };
  return files;
}
}  // namespace convwatch
]])
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${files}")
endfunction()
