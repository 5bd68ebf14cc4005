// Renders printf formats as glibc does.
#pragma once

#include <devprint/detail/printf_grammar.hpp>

#include <string>
#include <vector>

#include "host/column.hpp"
#include "host/text_buffer.hpp"

namespace devprint {

// A format, parsed once for many calls. %n writes nothing; an unknown conversion stays as text.
class printf_format {
 public:
  explicit printf_format(const std::string& format);

  void render(column& arguments, text_buffer& out) const;

 private:
  struct step {
    std::string literal;
    detail::conversion conversion;  // follows the literal
    std::string for_libc;           // the conversion with "*.*" for its width and precision
  };

  std::vector<step> steps_;
  std::string tail_;
};

}  // namespace devprint
