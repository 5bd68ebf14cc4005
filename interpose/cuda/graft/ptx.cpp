#include "cuda/graft/ptx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "cuda/graft/bytes.hpp"
#include "cuda/graft/ptx_lexer.hpp"
#include "cuda/graft/writer.hpp"

namespace devprint::cuda {
namespace {

struct kernel {
  std::string_view name;
  std::string_view body;  // its opening brace
  bool limits_registers = false;
  bool calls = false;
};

// The places that the graft edits.
struct outline {
  std::string_view version;
  std::string_view target;
  std::string_view address_size;
  std::string_view vprintf_linkage;  // the ".extern" of its declaration
  std::vector<std::string_view> vprintf_names;
  std::vector<kernel> kernels;

  [[nodiscard]] bool prints() const { return !vprintf_linkage.empty() && vprintf_names.size() > 1; }
};

// Reads from just after ".entry" to the end of the kernel or of its declaration.
void read_kernel(lexer& tokens, outline& result) {
  kernel found{.name = tokens.next(), .body = {}};
  int depth = 0;
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "{" && depth++ == 0) found.body = token;
    if (token == ".maxnreg" || token == ".minnctapersm") found.limits_registers = true;
    if (token == "call" || token.starts_with("call.")) found.calls = true;
    if (token == "vprintf") result.vprintf_names.push_back(token);
    if (token == ".pragma" && depth == 0) tokens.next();  // its semicolon ends no declaration
    if (token == "}") --depth;
    if (depth == 0 && (token == "}" || token == ";")) break;
  }
  if (!found.body.empty()) result.kernels.push_back(found);
}

outline read_outline(std::string_view ptx) {
  outline result;
  lexer tokens(ptx);
  std::string_view linkage;  // of the statement being read
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ".version") result.version = tokens.next();
    if (token == ".target") result.target = tokens.next();
    if (token == ".address_size") result.address_size = tokens.next();
    if (token == ".entry") read_kernel(tokens, result);
    if (token == ".extern") linkage = token;
    if (token == ";" || token == ".entry") linkage = {};
    if (token == "vprintf") {
      result.vprintf_names.push_back(token);
      if (!linkage.empty()) result.vprintf_linkage = linkage;
    }
  }
  return result;
}

unsigned number_after(std::string_view text, std::string_view marker) {
  const size_t found = text.find(marker);
  unsigned value = 0;
  if (found == std::string_view::npos ||
      std::from_chars(text.data() + found + marker.size(), text.data() + text.size(), value).ec !=
          std::errc()) {
    throw refusal("its PTX header is malformed");
  }
  return value;
}

class text_edits {
 public:
  // `old_text` is a view into the text being edited.
  void replace(std::string_view old_text, std::string new_text) {
    edits_.push_back({old_text, std::move(new_text)});
  }

  std::string apply(std::string_view text) {
    std::ranges::sort(edits_, {}, [](const edit& each) { return each.old_text.data(); });
    std::string result;
    auto copied = text.begin();
    for (const edit& each : edits_) {
      result.append(copied, each.old_text.begin()).append(each.new_text);
      copied = each.old_text.end();
    }
    return result.append(copied, text.end());
  }

 private:
  struct edit {
    std::string_view old_text;
    std::string new_text;
  };
  std::vector<edit> edits_;
};

// Weak, as the declaration that takes vprintf's place is.
std::string writer_definitions(unsigned target) {
  constexpr unsigned first_with_nanosleep = 70;
  const std::string whole = writer_ptx();
  const std::string_view header_end = read_outline(whole).address_size;
  const std::string_view body(header_end.data() + header_end.size(), whole.data() + whole.size());
  text_edits edits;
  lexer tokens(body);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ".visible") edits.replace(token, ".weak");
    if (token.starts_with("nanosleep") && target < first_with_nanosleep) edits.replace(token, "//");
  }
  return edits.apply(body);
}

}  // namespace

bool ptx_prints(std::string_view ptx) {
  return ptx.find("vprintf") != std::string_view::npos && read_outline(ptx).prints();
}

std::string redirect_ptx(std::string_view ptx) {
  text_edits edits;
  for (const std::string_view name : read_outline(ptx).vprintf_names)
    edits.replace(name, writer_function);
  return edits.apply(ptx);
}

std::string graft_ptx(std::string_view ptx, const register_counter& stock_registers) {
  constexpr int fewest_registers = 24;  // of any kernel that calls vprintf
  const outline places = read_outline(ptx);
  if (!places.prints()) throw refusal("it does not print");
  if (places.address_size != "64") throw refusal("its PTX is not 64-bit");
  const unsigned target = number_after(places.target, "_");

  text_edits edits;
  if (std::pair(number_after(places.version, ""), number_after(places.version, ".")) <
      std::pair(6U, 3U)) {
    edits.replace(places.version, "6.3");
  }
  edits.replace(places.vprintf_linkage, ".weak");
  for (const std::string_view name : places.vprintf_names) edits.replace(name, writer_function);
  for (const kernel& each : places.kernels) {
    if (!each.calls || each.limits_registers) continue;
    const auto registers = stock_registers(std::string(each.name));
    if (registers && *registers >= fewest_registers)
      edits.replace(each.body, fmt::format(" .maxnreg {} {{", *registers));
  }
  return edits.apply(ptx) + "\n" + writer_definitions(target);
}

}  // namespace devprint::cuda
