// The few functions of CPython that devprint calls, found in the running process. None has changed
// since Python 3.5, so one build serves every version, and needs no Python headers.
#pragma once

#include <sys/types.h>

#include <type_traits>

#include "support/real_dlsym.hpp"

namespace devprint::python {

struct object;

struct method {
  static constexpr int takes_tuple = 1;

  const char* name;
  object* (*function)(object* self, object* arguments);
  int flags = takes_tuple;
  const char* help = nullptr;
};

template <class Function>
Function* find(const char* name) {
  void* const found = real_dlsym()(RTLD_DEFAULT, name);
  if (found == nullptr) clear_dlerror();
  return reinterpret_cast<Function*>(found);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator
#define DEVPRINT_PYTHON(name, ...) std::add_pointer_t<__VA_ARGS__> name = find<__VA_ARGS__>(#name)

// All null in a process that has no Python.
struct api {
  DEVPRINT_PYTHON(Py_IsInitialized, int());
  DEVPRINT_PYTHON(PyGILState_GetThisThreadState, void*());
  DEVPRINT_PYTHON(PyGILState_Check, int());
  DEVPRINT_PYTHON(PyGILState_Ensure, int());
  DEVPRINT_PYTHON(PyGILState_Release, void(int));
  DEVPRINT_PYTHON(PyEval_SaveThread, void*());
  DEVPRINT_PYTHON(PyEval_RestoreThread, void(void*));
  DEVPRINT_PYTHON(Py_CompileString, object*(const char*, const char*, int));
  DEVPRINT_PYTHON(PyImport_AddModule, object*(const char*));
  DEVPRINT_PYTHON(PyImport_ExecCodeModule, object*(const char*, object*));
  DEVPRINT_PYTHON(PyModule_AddFunctions, int(object*, method*));
  DEVPRINT_PYTHON(PyObject_GetAttrString, object*(object*, const char*));
  DEVPRINT_PYTHON(PyObject_CallObject, object*(object*, object*));
  DEVPRINT_PYTHON(PyArg_ParseTuple, int(object*, const char*, ...));
  DEVPRINT_PYTHON(Py_BuildValue, object*(const char*, ...));
  DEVPRINT_PYTHON(PyBytes_FromStringAndSize, object*(const char*, ssize_t));
  DEVPRINT_PYTHON(PyBytes_AsStringAndSize, int(object*, char**, ssize_t*));
  DEVPRINT_PYTHON(PyUnicode_DecodeUTF8, object*(const char*, ssize_t, const char*));
  DEVPRINT_PYTHON(PyList_Append, int(object*, object*));
  DEVPRINT_PYTHON(Py_DecRef, void(object*));
  DEVPRINT_PYTHON(PyErr_Fetch, void(object**, object**, object**));
  DEVPRINT_PYTHON(PyErr_Restore, void(object*, object*, object*));
  DEVPRINT_PYTHON(Py_AddPendingCall, int(int (*)(void*), void*));
};

#undef DEVPRINT_PYTHON

}  // namespace devprint::python
