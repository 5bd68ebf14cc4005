// Uses the driver directly. Every scenario's first argument is a module with the kernel `pieces`.
#include <cuda.h>
#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "scenario.hpp"

namespace {

const char* module_path() { return scenario::arguments().at(0).c_str(); }

std::string module_bytes() {
  std::ifstream file(module_path(), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

CUcontext new_context() {
  CUcontext context = nullptr;
  MUST(cuInit(0));
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
  return context;
}

void launch(CUfunction function, decltype(&cuLaunchKernel) launcher = cuLaunchKernel) {
  MUST(launcher(function, 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, nullptr));
}

CUfunction pieces_in(CUmodule module) {
  CUfunction function = nullptr;
  MUST(cuModuleGetFunction(&function, module, "pieces"));
  return function;
}

CUfunction pieces_in(CUlibrary library) {
  CUkernel kernel = nullptr;
  MUST(cuLibraryGetKernel(&kernel, library, "pieces"));
  return reinterpret_cast<CUfunction>(kernel);
}

CUmodule loaded_module() {
  CUmodule module = nullptr;
  MUST(cuModuleLoadData(&module, module_bytes().c_str()));
  return module;
}

void run(CUfunction function) {
  launch(function);
  MUST(cuCtxSynchronize());
  scenario::mark("synced");
}

// Finds the launch and the sync by `look_up`.
void run_through(void* (*look_up)(const char*)) {
  new_context();
  launch(pieces_in(loaded_module()),
         reinterpret_cast<decltype(&cuLaunchKernel)>(look_up("cuLaunchKernel")));
  MUST(reinterpret_cast<decltype(&cuStreamSynchronize)>(look_up("cuStreamSynchronize"))(nullptr));
  scenario::mark("synced");
}

// For a function that this build's cuda.h may not have, or has deprecated.
template <class... Args>
void call(const char* name, Args... args) {
  void* const function = dlsym(RTLD_DEFAULT, name);
  scenario::require_zero(function == nullptr ? 1 : 0, name);
  scenario::require_zero(reinterpret_cast<CUresult (*)(Args...)>(function)(args...), name);
}

void mark_synced(void* /*unused*/) { scenario::mark("synced"); }

CUgraph new_graph() {
  CUgraph graph = nullptr;
  MUST(cuGraphCreate(&graph, 0));
  return graph;
}

CUgraphNodeParams marking_node() {
  CUgraphNodeParams host{};
  host.type = CU_GRAPH_NODE_TYPE_HOST;
  host.host.fn = mark_synced;
  return host;
}

}  // namespace

SCENARIO(module_data) {
  new_context();
  run(pieces_in(loaded_module()));
}

SCENARIO(module_file) {
  new_context();
  CUmodule module = nullptr;
  MUST(cuModuleLoad(&module, module_path()));
  run(pieces_in(module));
}

SCENARIO(library_file) {
  CUlibrary library = nullptr;
  MUST(cuInit(0));
  MUST(cuLibraryLoadFromFile(&library, module_path(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  new_context();
  run(pieces_in(library));
}

SCENARIO(dlsym) {
  run_through([](const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); });
}

SCENARIO(proc_address) {
  run_through([](const char* name) {
    void* function = nullptr;
    MUST(cuGetProcAddress(name, &function, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                          nullptr));
    return function;
  });
}

SCENARIO(reload) {
  new_context();
  for (int i = 0; i < 3; ++i) {
    CUmodule module = loaded_module();
    run(pieces_in(module));
    MUST(cuModuleUnload(module));
  }
}

SCENARIO(contexts) {
  CUlibrary library = nullptr;
  MUST(cuInit(0));
  MUST(cuLibraryLoadData(&library, module_bytes().c_str(), nullptr, nullptr, 0, nullptr, nullptr,
                         0));
  const std::vector<CUcontext> contexts = {new_context(), new_context(), new_context()};
  for (CUcontext context : contexts) {
    MUST(cuCtxSetCurrent(context));
    run(pieces_in(library));
  }
  for (CUcontext context : contexts) {
    MUST(cuCtxSetCurrent(context));
    launch(pieces_in(library));
    MUST(cuCtxDestroy(context));
    scenario::mark("synced");
  }
}

SCENARIO(release) {
  CUcontext context = nullptr;
  MUST(cuInit(0));
  for (int i = 0; i < 2; ++i) {
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    launch(pieces_in(loaded_module()));
    MUST(cuDevicePrimaryCtxRelease(0));
    scenario::mark("synced");
  }
}

SCENARIO(detach) {
  for (int i = 0; i < 2; ++i) {
    CUcontext context = new_context();
    launch(pieces_in(loaded_module()));
    call("cuCtxDetach", context);
    scenario::mark("synced");
  }
}

SCENARIO(many_syncs) {
  new_context();
  CUfunction function = pieces_in(loaded_module());
  for (int i = 0; i < 10; ++i) run(function);
}

SCENARIO(launch_alone) {
  new_context();
  launch(pieces_in(loaded_module()));
  scenario::mark("synced");
}

// These five need the simulated driver.

SCENARIO(free_without_wait) {
  new_context();
  launch(pieces_in(loaded_module()));
  MUST(cuMemFree(1));
  MUST(cuCtxSynchronize());
  scenario::mark("synced");
}

SCENARIO(batched_copy) {
  new_context();
  launch(pieces_in(loaded_module()));
  MUST(cuMemcpyBatchAsync(nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0, nullptr));
  scenario::mark("synced");
}

SCENARIO(host_function) {
  new_context();
  launch(pieces_in(loaded_module()));
  call("cuLaunchHostFunc_v2", CUstream{}, mark_synced, nullptr, 0U);
}

// Each of two modules is seen only as a node's: the first as it is added, the second as it is set.
SCENARIO(graph_nodes) {
  new_context();
  CUgraph graph = new_graph();
  CUgraphNodeParams kernel{};
  kernel.type = CU_GRAPH_NODE_TYPE_KERNEL;
  kernel.kernel.func = pieces_in(loaded_module());
  kernel.kernel.blockDimX = 2;
  CUgraphNodeParams host = marking_node();
  CUgraphNode first = nullptr;
  CUgraphNode second = nullptr;
  call("cuGraphAddNode_v3", &first, graph, nullptr, nullptr, size_t{0}, &kernel);
  call("cuGraphAddNode_v3", &second, graph, &first, nullptr, size_t{1}, &host);
  MUST(cuGraphLaunch(reinterpret_cast<CUgraphExec>(graph), nullptr));

  kernel.kernel.func = pieces_in(loaded_module());
  call("cuGraphNodeSetParams_v2", first, &kernel);
  call("cuGraphNodeGetParams", second, &host);
  MUST(host.host.fn != mark_synced || host.host.userData != nullptr);
  call("cuGraphNodeSetParams_v2", second, &host);
  MUST(cuGraphLaunch(reinterpret_cast<CUgraphExec>(graph), nullptr));
}

SCENARIO(host_node_before_any_module) {
  new_context();
  CUgraph graph = new_graph();
  CUgraphNodeParams host = marking_node();
  CUgraphNode node = nullptr;
  call("cuGraphAddNode_v3", &node, graph, nullptr, nullptr, size_t{0}, &host);
  launch(pieces_in(loaded_module()));
  MUST(cuGraphLaunch(reinterpret_cast<CUgraphExec>(graph), nullptr));
}

SCENARIO(no_sync) {
  new_context();
  launch(pieces_in(loaded_module()));
}

SCENARIO(load_status) {
  new_context();
  CUmodule module = nullptr;
  printf("%d\n", cuModuleLoadData(&module, module_bytes().c_str()));
}

// Prints devprint's thread count and the resident memory, before and after the first launch.
SCENARIO(footprint) {
  const auto report = [] {
    int ours = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(task.path() / "comm") >> name;
      ours += name == "devprint" ? 1 : 0;
    }
    fprintf(stderr, "ours=%d\n", ours);
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("RssAnon:")) fprintf(stderr, "%s\n", line.c_str());
    }
  };
  new_context();
  CUfunction function = pieces_in(loaded_module());
  report();
  run(function);
  report();
}

int main(int count, char** words) { return scenario::run(count, words); }
