#include "output/python/bridge.hpp"

#include <array>
#include <atomic>

#include "output/notice.hpp"
#include "output/pipeline.hpp"
#include "output/process_local.hpp"
#include "output/python/api.hpp"
#include "output/router.hpp"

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

// The functions of the module _devprint_native; _devprint_native.pyi describes them.

object* take(object* /*module*/, object* /*arguments*/) {
  std::optional<backlog::segment> next;
  guarded([&] { next = process_local<router>().take(); });
  if (!next) return py().Py_BuildValue("");
  const auto bytes = [](const std::string& text) {
    return py().PyBytes_FromStringAndSize(text.data(), std::ssize(text));
  };
  return py().Py_BuildValue("iNN", static_cast<int>(next->which), bytes(next->text),
                            bytes(next->origins));
}

object* route(object* /*module*/, object* arguments) {
  int out = 0;
  int err = 0;
  int origins = 0;
  if (py().PyArg_ParseTuple(arguments, "ppp", &out, &err, &origins) == 0) return nullptr;
  process_local<pipeline>().track_origins(origins != 0);
  process_local<router>().divert(stream::out, out != 0);
  process_local<router>().divert(stream::err, err != 0);
  return py().Py_BuildValue("i", process_local<router>().has_waiting_text() ? 1 : 0);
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
  static std::array methods = {method{"take", take}, method{"route", route}, method{"wait", wait},
                               method{"close", close}, method{nullptr, nullptr}};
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

// Python runs its signal handlers inside our code too. A Ctrl-C is meant for the program.
void pass_on_error() {
  if (py().PyErr_ExceptionMatches(*py().PyExc_KeyboardInterrupt) != 0) {
    py().PyErr_SetInterrupt();
  } else {
    py().PyErr_WriteUnraisable(nullptr);
  }
}

// Written without destructors: at shutdown, Python ends a thread that asks for the GIL.
void call_bridge(object* const& function) {
  if (py().Py_IsInitialized == nullptr || closed || py().Py_IsInitialized() == 0 ||
      py().PyGILState_GetThisThreadState() == nullptr)
    return;
  const int gil = py().PyGILState_Ensure();
  std::array<object*, 3> raised{};  // a destructor may launch while an exception is in flight
  py().PyErr_Fetch(raised.data(), &raised[1], &raised[2]);
  if (function == nullptr && !loading) {
    loading = true;  // loading lets other threads run
    if (!load_bridge()) pass_on_error();
    loading = false;
  }
  if (function != nullptr) {
    object* const result = py().PyObject_CallObject(function, nullptr);
    result != nullptr ? py().Py_DecRef(result) : pass_on_error();
  }
  py().PyErr_Restore(raised[0], raised[1], raised[2]);
  py().PyGILState_Release(gil);
}

}  // namespace

void follow_streams() { call_bridge(follow_function); }

void deliver() { call_bridge(deliver_function); }

bool holds_gil() { return py().PyGILState_Check != nullptr && py().PyGILState_Check() != 0; }

}  // namespace devprint::python
