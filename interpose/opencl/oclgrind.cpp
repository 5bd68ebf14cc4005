// Oclgrind simulates a printf call under a lock. It writes literal text to std::cout and
// conversions with printf. Its reports use the same calls and others besides, so only those from
// the function that simulates printf are taken.
#include "opencl/oclgrind.hpp"

#include <link.h>
#include <pthread.h>

#include <utility>

#include "opencl/collector.hpp"
#include "opencl/stdout_calls.hpp"
#include "support/notice.hpp"
#include "support/real_dlsym.hpp"

namespace devprint::opencl {
namespace {

constexpr const char* printf_symbol =
    "_ZN8oclgrind16WorkItemBuiltins14printf_builtinEPNS_8WorkItemEPKN4llvm8CallInstERKNSt7__cxx11"
    "12basic_stringIcSt11char_traitsIcESaIcEEESE_RNS_10TypedValueEPv";
constexpr const char* worker_symbol = "_ZN8oclgrind16KernelInvocation9runWorkerEi";
constexpr const char* put_symbol = "_ZNSo3putEc";
constexpr const char* insert_symbol =
    "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l";

struct size3 {
  size_t x;
  size_t y;
  size_t z;
};

// Member functions, whose first argument is the object.
struct {
  // The stream belongs to the program's libstdc++, and so must these.
  void* (*put)(void*, char);
  void* (*insert)(void*, const char*, ssize_t);
  void (*run_worker)(void*, int);
  size3 (*group_count)(const void*);
  const void* (*current_item)(const void*);
  size3 (*local_id)(const void*);
  const void* (*group_of)(const void*);
  size3 (*group_size)(const void*);
  size3 (*group_id)(const void*);
} real;

uintptr_t printf_start = 0;
size_t printf_size = 0;

// Guarded by Oclgrind's lock.
struct current_call {
  text_buffer text;
};
thread_local bool is_in_call = false;

// Null in a thread that began before the tap did.
thread_local const void* this_launch = nullptr;

void run_worker(void* launch, int worker) {
  this_launch = launch;
  launch_ledger::note_scheduling();
  real.run_worker(launch, worker);
}

size_t flatten(size3 id, size3 size) { return id.x + size.x * (id.y + size.y * id.z); }

// Oclgrind's own linear index is the same for several groups.
tag current_work_item() {
  const void* const item = real.current_item(this_launch);
  const void* const group = real.group_of(item);
  return {
      .group = static_cast<uint32_t>(flatten(real.group_id(group), real.group_count(this_launch))),
      .item = static_cast<uint16_t>(flatten(real.local_id(item), real.group_size(group)))};
}

void add_to_call(std::string_view text) {
  is_in_call = true;
  append(process_local<current_call>().text, text);
}

void add_to_call(char character) {
  is_in_call = true;
  process_local<current_call>().text.push_back(character);
}

// Any lock will do: one that a report takes in the middle of a call only splits that call.
int unlock(pthread_mutex_t* mutex) {
  if (!std::exchange(is_in_call, false)) return pthread_mutex_unlock(mutex);
  text_buffer& shared = process_local<current_call>().text;
  const text_buffer text = std::move(shared);
  shared = text_buffer();
  // First, as every other thread that prints is waiting for it.
  const int result = pthread_mutex_unlock(mutex);
  guarded([&] { process_local<collector>().add_call(current_work_item(), view(text)); });
  return result;
}

struct oclgrind {
  static constexpr tap_rules rules = {.divert = add_to_call};

  static bool prints(const void* caller) {
    return reinterpret_cast<uintptr_t>(caller) - printf_start < printf_size &&
           this_launch != nullptr;
  }
};

void* put(void* stream, char character) {
  if (!oclgrind::prints(__builtin_return_address(0))) return real.put(stream, character);
  add_to_call(character);
  return stream;
}

void* insert(void* stream, const char* text, ssize_t size) {
  if (!oclgrind::prints(__builtin_return_address(0))) return real.insert(stream, text, size);
  add_to_call({text, static_cast<size_t>(size)});
  return stream;
}

bool find_functions(void* library) {
  const auto find = [&]<class Function>(Function*& function, const char* symbol) {
    function = reinterpret_cast<Function*>(real_dlsym()(library, symbol));
    return function != nullptr;
  };
  return find(real.put, put_symbol) && find(real.insert, insert_symbol) &&
         find(real.run_worker, worker_symbol) &&
         find(real.group_count, "_ZNK8oclgrind16KernelInvocation12getNumGroupsEv") &&
         find(real.current_item, "_ZNK8oclgrind16KernelInvocation18getCurrentWorkItemEv") &&
         find(real.local_id, "_ZNK8oclgrind8WorkItem10getLocalIDEv") &&
         find(real.group_of, "_ZNK8oclgrind8WorkItem12getWorkGroupEv") &&
         find(real.group_size, "_ZNK8oclgrind9WorkGroup12getGroupSizeEv") &&
         find(real.group_id, "_ZNK8oclgrind9WorkGroup10getGroupIDEv");
}

bool tap_if_simulator(const loaded_library& library) {
  // It stays open, as we will call into it.
  void* const handle = dlopen(library.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* const function = handle != nullptr ? real_dlsym()(handle, printf_symbol) : nullptr;
  Dl_info place{};
  void* symbol = nullptr;
  if (function == nullptr || dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) == 0 ||
      !find_functions(handle))
    return false;
  for (const import_redirect& needed :
       {redirect(worker_symbol, run_worker), redirect("pthread_mutex_unlock", unlock)}) {
    if (redirect_imports(function, {&needed, 1}) == 0) return false;
  }
  printf_start = reinterpret_cast<uintptr_t>(function);
  printf_size = static_cast<const Elf64_Sym*>(symbol)->st_size;
  redirect_imports(function,
                   std::array{redirect(put_symbol, put), redirect(insert_symbol, insert)});
  tap_stdout_calls<oclgrind>(function);
  return true;
}

}  // namespace

bool tap_oclgrind() {
  static const bool found = std::ranges::any_of(libraries_named("liboclgrind"), tap_if_simulator);
  return found;
}

}  // namespace devprint::opencl
