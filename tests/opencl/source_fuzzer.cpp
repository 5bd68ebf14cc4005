// Any bytes as OpenCL C and as build options. Tagging must add no line after its #line.
#include <algorithm>

#include "opencl/rewrite/source.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint::opencl;
  const std::string_view source = devprint::test::as_text(data, size);
  if (source.find('/') == std::string_view::npos ||
      source.find("include") == std::string_view::npos)
    survey_source(source, source.substr(0, 40));  // reads no file outside this folder
  const std::string tagged = tag_source(source, "mark", dialect::standard);
  const std::string_view after = std::string_view(tagged).substr(tagged.find("#line 1\n"));
  if (std::ranges::count(after, '\n') != std::ranges::count(source, '\n') + 1) __builtin_trap();
  return 0;
}
