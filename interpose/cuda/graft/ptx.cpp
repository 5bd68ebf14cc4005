#include "cuda/graft/ptx.hpp"

#include "cuda/graft/ptx_lexer.hpp"

namespace devprint::cuda {

// It declares vprintf as extern, and names it again.
bool ptx_prints(std::string_view ptx) {
  if (ptx.find("vprintf") == std::string_view::npos) return false;
  lexer tokens(ptx);
  bool in_extern = false;
  bool is_declared = false;
  bool is_used = false;
  for (auto token = tokens.next(); !token.empty() && !(is_declared && is_used);
       token = tokens.next()) {
    if (token == ".extern" || token == ";" || token == ".entry") in_extern = token == ".extern";
    if (token == "vprintf") (in_extern ? is_declared : is_used) = true;
  }
  return is_declared && is_used;
}

std::string_view ptx_target_suffix(std::string_view ptx) {
  lexer tokens(ptx);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token != ".target") continue;
    const std::string_view target = tokens.next();
    return target.ends_with('a') || target.ends_with('f') ? target.substr(target.size() - 1) : "";
  }
  return "";
}

}  // namespace devprint::cuda
