#include "sinks/python/bridge.hpp"

#include <array>
#include <atomic>
#include <memory>

#include "core/pipeline.hpp"
#include "core/statistics.hpp"
#include "lines/line_splitter.hpp"
#include "sinks/python/api.hpp"
#include "sinks/router.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"

asm(".pushsection .rodata\n"
    "devprint_bridge_source: .incbin \"" DEVPRINT_BRIDGE_SOURCE
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char devprint_bridge_source[];

namespace devprint::python {
namespace {

const api& py() {
  static const api functions;
  return functions;
}

object* to_bytes(std::string_view text) {
  return py().PyBytes_FromStringAndSize(text.data(), static_cast<ssize_t>(text.size()));
}

// Returns false with Python's error set.
bool from_bytes(object* bytes, std::string_view& text) {
  char* data = nullptr;
  ssize_t size = 0;
  if (py().PyBytes_AsStringAndSize(bytes, &data, &size) != 0) return false;
  text = {data, static_cast<size_t>(size)};
  return true;
}

// The functions of the module _devprint_native; _devprint_native.pyi describes them.

object* take(object* /*module*/, object* /*arguments*/) {
  std::optional<backlog::segment> next;
  guarded([&] { next = process_local<router>().take(); });
  if (!next) return py().Py_BuildValue("");
  return py().Py_BuildValue("iNN", static_cast<int>(next->which), to_bytes(next->text),
                            to_bytes(next->origins));
}

// Returns null with Python's error set.
object* describe(const line& each) {
  const origin& from = each.from;
  const auto number = [](int32_t value) {
    return py().Py_BuildValue(value != origin::unknown ? "i" : "", value);
  };
  const auto [x, y, z] = from.block_coordinates();
  return py().Py_BuildValue(
      "NNNN",
      py().PyUnicode_DecodeUTF8(each.text.data(), static_cast<ssize_t>(each.text.size()),
                                "replace"),
      number(from.device), py().Py_BuildValue(from.has_block() ? "III" : "", x, y, z),
      number(from.thread));
}

object* split(object* /*module*/, object* arguments) {
  std::array<object*, 2> given{};
  std::string_view text;
  std::string_view packed;
  int takes_open_line = 0;
  if (py().PyArg_ParseTuple(arguments, "OOp", given.data(), &given[1], &takes_open_line) == 0 ||
      !from_bytes(given[0], text) || !from_bytes(given[1], packed))
    return nullptr;
  object* const lines = py().Py_BuildValue("[]");
  bool has_failed = lines == nullptr;
  origin_run rest;
  const auto keep = [&](const line& each) {
    if (!each.ended && takes_open_line == 0) {
      rest = {each.text.size(), each.from};
    } else if (!has_failed) {
      object* const described = describe(each);
      has_failed = described == nullptr || py().PyList_Append(lines, described) != 0;
      py().Py_DecRef(described);
    }
  };
  try {
    line_splitter splitter(SIZE_MAX);
    std::string_view unread = text;
    for (origin_run run; packed.size() >= sizeof run; unread.remove_prefix(run.size)) {
      packed.remove_prefix(packed.copy(reinterpret_cast<char*>(&run), sizeof run));
      run.size = std::min(run.size, unread.size());
      splitter.feed(unread.substr(0, run.size), run.from, keep);
    }
    splitter.flush(keep);
  } catch (const std::bad_alloc&) {
    notice_out_of_memory();
  }
  if (has_failed) {
    py().Py_DecRef(lines);
    return nullptr;
  }
  return py().Py_BuildValue("NNN", lines, to_bytes(text.substr(text.size() - rest.size)),
                            to_bytes({reinterpret_cast<const char*>(&rest), sizeof rest}));
}

object* route(object* /*module*/, object* arguments) {
  int out = 0;
  int err = 0;
  int origins = 0;
  if (py().PyArg_ParseTuple(arguments, "ppp", &out, &err, &origins) == 0) return nullptr;
  process_local<router>().set_captured(origins != 0);
  process_local<router>().divert(stream::out, out != 0);
  process_local<router>().divert(stream::err, err != 0);
  return py().Py_BuildValue("");
}

object* configure(object* /*module*/, object* arguments) {
  object* given = nullptr;
  std::string_view packed;
  if (py().PyArg_ParseTuple(arguments, "O", &given) == 0 || !from_bytes(given, packed))
    return nullptr;
  std::string problem;
  // The pipeline may be blocked on a pipe that a Python thread reads.
  void* const thread = py().PyEval_SaveThread();
  try {
    const thread_state_scope scope(thread_state::inside);
    const auto next_word = [&] {
      const std::string_view word = packed.substr(0, packed.find('\0'));
      packed.remove_prefix(std::min(word.size() + 1, packed.size()));
      return word;
    };
    std::map<std::string, std::string> values;
    while (!packed.empty()) {
      std::string& value = values[std::string(next_word())];
      value = next_word();
    }
    override_options(values);
    process_local<pipeline>().configure(current_options());
  } catch (const std::exception& error) {
    problem = error.what();
  }
  py().PyEval_RestoreThread(thread);
  return to_bytes(problem);
}

object* report(object* /*module*/, object* /*arguments*/) {
  std::string text;
  guarded([&] { text = process_local<statistics>().report(); });
  return to_bytes(text);
}

object* confirm(object* /*module*/, object* /*arguments*/) {
  guarded([] { process_local<router>().confirm(); });
  return py().Py_BuildValue("");
}

object* progress(object* /*module*/, object* /*arguments*/) {
  router::totals bytes;
  guarded([&] { bytes = process_local<router>().progress(); });
  return py().Py_BuildValue("kk", bytes.queued, bytes.confirmed);
}

object* wait(object* /*module*/, object* /*arguments*/) {
  void* const thread = py().PyEval_SaveThread();
  const bool open = process_local<router>().wait();
  py().PyEval_RestoreThread(thread);
  return py().Py_BuildValue("i", open ? 1 : 0);
}

std::atomic<bool> closed = false;

object* close(object* /*module*/, object* /*arguments*/) {
  closed = true;
  guarded([] { process_local<router>().close(); });
  return py().Py_BuildValue("");
}

// The module's entry points. The GIL guards these.
bool loading = false;
object* follow_function = nullptr;
object* deliver_function = nullptr;

// Returns false with Python's error set.
bool load_bridge() {
  constexpr int file_input = 257;
  static std::array methods = {method{"take", take},         method{"confirm", confirm},
                               method{"progress", progress}, method{"route", route},
                               method{"wait", wait},         method{"close", close},
                               method{"split", split},       method{"configure", configure},
                               method{"report", report},     method{nullptr, nullptr}};
  object* const native = py().PyImport_AddModule("_devprint_native");
  if (native == nullptr || py().PyModule_AddFunctions(native, methods.data()) != 0) return false;
  object* const code = py().Py_CompileString(devprint_bridge_source, "<devprint>", file_input);
  object* const module =
      code != nullptr ? py().PyImport_ExecCodeModule("_devprint_bridge", code) : nullptr;
  py().Py_DecRef(code);
  if (module == nullptr) return false;
  follow_function = py().PyObject_GetAttrString(module, "follow_streams");
  deliver_function = py().PyObject_GetAttrString(module, "deliver");
  return true;
}

struct raised_error {
  object* type = nullptr;
  object* value = nullptr;
  object* traceback = nullptr;

  void fetch() { py().PyErr_Fetch(&type, &value, &traceback); }
  void restore() const { py().PyErr_Restore(type, value, traceback); }
};

// Python runs its signal handlers inside our code too, and what they raise is meant for the
// program. The GPU call that we are in cannot pass it on, so the interpreter raises it at its next
// chance.
void pass_on_error() {
  auto* const error = new raised_error;
  error->fetch();
  const auto raise = [](void* pending) {
    std::unique_ptr<raised_error>(static_cast<raised_error*>(pending))->restore();
    return -1;
  };
  if (py().Py_AddPendingCall(raise, error) != 0) delete error;
}

bool is_running() {
  static const bool has_python = find<void>("Py_IsInitialized") != nullptr;
  return has_python && !closed && py().Py_IsInitialized() != 0;
}

// Written without destructors: at shutdown, Python ends a thread that asks for the GIL.
void call_bridge(object* const& function) {
  if (!is_running() || py().PyGILState_GetThisThreadState() == nullptr) return;
  const int gil = py().PyGILState_Ensure();
  raised_error in_flight;  // a destructor may launch during an exception
  in_flight.fetch();
  if (function == nullptr && !loading) {
    loading = true;  // loading lets other threads run
    if (!load_bridge()) pass_on_error();
    loading = false;
  }
  if (function != nullptr) {
    object* const result = py().PyObject_CallObject(function, nullptr);
    result != nullptr ? py().Py_DecRef(result) : pass_on_error();
  }
  in_flight.restore();
  py().PyGILState_Release(gil);
}

}  // namespace

void follow_streams() {
  if (!is_running()) return;
  if (py().PyGILState_GetThisThreadState() != nullptr) return call_bridge(follow_function);
  // A thread of the runtime's own can only ask the main thread to do it.
  static std::atomic<bool> asked = false;
  const auto follow_later = [](void* /*unused*/) {
    asked = false;
    call_bridge(follow_function);
    return 0;
  };
  if (!asked.exchange(true) && py().Py_AddPendingCall(follow_later, nullptr) != 0) asked = false;
}

void deliver() { call_bridge(deliver_function); }

bool holds_gil() { return py().PyGILState_Check != nullptr && py().PyGILState_Check() != 0; }

}  // namespace devprint::python
