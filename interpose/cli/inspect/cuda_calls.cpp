#include "cli/inspect/cuda_calls.hpp"

#include "cuda/graft/nv_info.hpp"
#include "cuda/graft/ptx_lexer.hpp"

namespace devprint::inspect {
namespace {

// The device headers' global, of any version. The name is mangled.
bool is_headers_global(std::string_view name) {
  return name.find("devprint_headers_v") != std::string_view::npos;
}

// Each function has a list of what the driver is to supply. Once the code is linked, a kernel's
// list covers all that it can reach, also through pointers.
std::set<std::string_view> functions_that_list_printf(const cuda::elf_file& cubin) {
  constexpr std::string_view prefix = ".nv.info.";
  std::set<std::string_view> functions;
  for (size_t index = 1; index < cubin.section_count(); ++index) {
    const std::string_view name = cubin.section_name(index);
    if (!name.starts_with(prefix)) continue;
    for (const cuda::nv_attribute& each : cuda::parse_nv_info(cubin.contents(index))) {
      if (!each.is(cuda::nv_attribute::name::externs)) continue;
      for (size_t word = 0; word < each.word_count(); ++word) {
        if (cubin.symbol_name(each.word(word)) == "vprintf")
          functions.insert(name.substr(prefix.size()));
      }
    }
  }
  return functions;
}

// The symbols that may make a call. .nv.callgraph is pairs of words, and each call, direct or not,
// has a pair that begins with its caller. Without that section, nothing is known.
std::optional<std::set<size_t>> possible_callers(const cuda::elf_file& cubin) {
  const auto section = cubin.find_section(".nv.callgraph");
  if (!section) return std::nullopt;
  const std::string_view pairs = cubin.contents(*section);
  std::set<size_t> symbols;
  for (size_t offset = 0; offset < pairs.size(); offset += 2 * sizeof(uint32_t))
    symbols.insert(read_at<uint32_t>(pairs, offset));
  return symbols;
}

bool driver_supplies(std::string_view function) {
  return function == "vprintf" || function == "malloc" || function == "free" ||
         function == "__assertfail";
}

class ptx_reader {
 public:
  explicit ptx_reader(std::string_view ptx) : tokens_(ptx) {}

  cuda_outline read() && {
    std::string_view previous;
    for (auto token = tokens_.next(); !token.empty(); previous = token, token = tokens_.next()) {
      if (token == ".target") {
        result_.architecture = tokens_.next();
      } else if (token == ".func" && previous == ".extern") {
        if (!driver_supplies(next_name())) result_.needs_linking = true;
      } else if (token == ".entry" || token == ".func") {
        read_function(token == ".entry");
      } else if (is_headers_global(token)) {
        result_.uses_headers = true;
      }
    }
    return std::move(result_);
  }

 private:
  std::string_view require_next() {
    const std::string_view token = tokens_.next();
    if (token.empty()) throw refusal("it is truncated");
    return token;
  }

  // Skips attributes, commas, and a result in parentheses.
  std::string_view next_name() {
    for (int depth = 0;;) {
      const std::string_view token = require_next();
      if (token == "(") ++depth;
      if (depth == 0 && token != "," && !token.starts_with('.')) return token;
      if (token == ")") --depth;
    }
  }

  void read_function(bool is_kernel) {
    const std::string_view name = next_name();
    for (auto token = require_next(); token != "{"; token = require_next()) {
      if (token == ";") return;
      if (token == ".pragma") require_next();  // its semicolon ends no declaration
    }
    std::set<std::string>& kind = read_body();
    if (is_kernel) kind.emplace(name);
  }

  // Returns the set that a kernel with this body belongs in.
  std::set<std::string>& read_body() {
    bool prints = false;
    bool calls = false;
    for (int depth = 1; depth != 0;) {
      const std::string_view token = require_next();
      if (token == "{") ++depth;
      if (token == "}") --depth;
      if (token != "call" && !token.starts_with("call.")) continue;
      const std::string_view callee = next_name();
      prints = prints || callee == "vprintf";
      calls = calls || !driver_supplies(callee);
    }
    if (prints) return result_.printing;
    return calls ? result_.calling : result_.silent;
  }

  cuda::lexer tokens_;
  cuda_outline result_;
};

}  // namespace

cuda_outline outline_cubin(const cuda::elf_file& cubin) {
  constexpr unsigned char kernel_flag = 0x10;
  const std::set<std::string_view> printing = functions_that_list_printf(cubin);
  cuda_outline result;
  result.needs_linking = cubin.header().e_type != ET_EXEC;
  const auto callers = possible_callers(cubin);
  for (size_t index = 1; index < cubin.symbol_count(); ++index) {
    const Elf64_Sym symbol = cubin.symbol(index);
    const std::string_view name = cubin.symbol_name(index);
    if (is_headers_global(name)) result.uses_headers = true;
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
        (symbol.st_other & kernel_flag) == 0) {
      continue;
    }
    if (printing.contains(name)) {
      result.printing.emplace(name);
    } else if (result.needs_linking && (!callers || callers->contains(index))) {
      result.calling.emplace(name);
    } else {
      result.silent.emplace(name);
    }
  }
  return result;
}

cuda_outline outline_ptx(std::string_view ptx) { return ptx_reader(ptx).read(); }

}  // namespace devprint::inspect
