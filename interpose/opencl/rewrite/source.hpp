// Tags the printf calls in OpenCL C.
//
// A macro does the tagging, so it also reaches the calls in headers and in the user's own macros.
#pragma once

#include <string>
#include <string_view>

#include "opencl/rewrite/includes.hpp"
#include "opencl/rewrite/preamble.hpp"
#include "opencl/rewrite/survey.hpp"

namespace devprint::opencl {

// Covers the headers that `source` includes, and the macros in the build's options.
survey survey_source(std::string_view source, std::string_view options,
                     std::span<const header> embedded = {});

// Line numbers stay as they were. The result fails to compile if a format is not a literal.
std::string tag_source(std::string_view source, std::string_view marker, dialect target);

}  // namespace devprint::opencl
