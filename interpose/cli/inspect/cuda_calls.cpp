#include "cli/inspect/cuda_calls.hpp"

#include "cuda/graft/nv_info.hpp"
#include "cuda/graft/ptx_lexer.hpp"
#include "cuda/graft/writer.hpp"

namespace devprint::inspect {
namespace {

// .nv.callgraph is pairs of words, in lists that each begin with a pair (0, the list's kind).
void read_call_lists(const cuda::elf_file& cubin, std::string_view pairs, call_graph& calls) {
  constexpr int32_t direct = -1;         // a caller and its callee
  constexpr int32_t address_taken = -2;  // a function and its prototype
  constexpr int32_t indirect = -3;       // a caller and the prototype that it calls
  int32_t list = 0;
  for (size_t offset = 0; offset < pairs.size(); offset += 8) {
    const auto [first, second] = read_at<std::array<uint32_t, 2>>(pairs, offset);
    if (first == 0) {
      list = static_cast<int32_t>(second);
    } else if (list == direct) {
      calls.add_call(cubin.symbol_name(first), cubin.symbol_name(second));
    } else if (list == address_taken) {
      calls.add_call(call_graph::pointer, cubin.symbol_name(first));
    } else if (list == indirect) {
      calls.add_call(cubin.symbol_name(first), call_graph::pointer);
    }
  }
}

// Without that section, there is still each function's list of what the driver is to supply.
void read_externs(const cuda::elf_file& cubin, call_graph& calls) {
  constexpr std::string_view prefix = ".nv.info.";
  for (size_t index = 1; index < cubin.section_count(); ++index) {
    const std::string_view name = cubin.section_name(index);
    if (!name.starts_with(prefix)) continue;
    for (const cuda::nv_attribute& each : cuda::parse_nv_info(cubin.contents(index))) {
      if (!each.is(cuda::nv_attribute::name::externs)) continue;
      for (size_t word = 0; word < each.word_count(); ++word)
        calls.add_call(name.substr(prefix.size()), cubin.symbol_name(each.word(word)));
    }
  }
}

class ptx_reader {
 public:
  explicit ptx_reader(std::string_view ptx) : tokens_(ptx) {}

  cuda_outline read() && {
    for (auto token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token == ".target") {
        result_.architecture = tokens_.next();
      } else if (token == ".entry" || token == ".func") {
        read_function(token == ".entry");
      } else if (token == ".alias") {
        const std::string_view alias = next_name();
        result_.calls.define(alias, false);
        result_.calls.add_call(alias, next_name());
      } else {
        note_mention(token);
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

  // A function that is named outside a call or a declaration has its address taken.
  void note_mention(std::string_view token) {
    if (functions_.contains(token)) result_.calls.add_call(call_graph::pointer, token);
    result_.uses_headers = result_.uses_headers || token == cuda::headers_global;
  }

  void read_function(bool is_kernel) {
    const std::string_view name = next_name();
    if (!is_kernel) functions_.insert(name);
    for (auto token = require_next(); token != "{"; token = require_next()) {
      if (token == ";") return;
      if (token == ".pragma") require_next();  // its semicolon ends no declaration
    }
    result_.calls.define(name, is_kernel);
    for (int depth = 1; depth != 0;) {
      const std::string_view token = require_next();
      if (token == "{") ++depth;
      if (token == "}") --depth;
      if (token == "call" || token.starts_with("call.")) {
        const std::string_view callee = next_name();
        result_.calls.add_call(name, functions_.contains(callee) ? callee : call_graph::pointer);
      } else {
        note_mention(token);
      }
    }
  }

  cuda::lexer tokens_;
  std::set<std::string_view> functions_;  // PTX declares each before its first use
  cuda_outline result_;
};

}  // namespace

cuda_outline outline_cubin(const cuda::elf_file& cubin) {
  constexpr unsigned char kernel_flag = 0x10;
  cuda_outline result;
  for (size_t index = 1; index < cubin.symbol_count(); ++index) {
    const Elf64_Sym symbol = cubin.symbol(index);
    const std::string_view name = cubin.symbol_name(index);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
      result.calls.define(name, (symbol.st_other & kernel_flag) != 0);
    result.uses_headers = result.uses_headers || name == cuda::headers_global;
  }
  if (const auto lists = cubin.find_section(".nv.callgraph")) {
    read_call_lists(cubin, cubin.contents(*lists), result.calls);
  } else {
    read_externs(cubin, result.calls);
  }
  return result;
}

cuda_outline outline_ptx(std::string_view ptx) { return ptx_reader(ptx).read(); }

}  // namespace devprint::inspect
