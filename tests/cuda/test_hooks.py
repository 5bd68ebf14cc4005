"""Each function of the newest cuda.h that may load, launch or wait is hooked, or has an excuse."""

import re

import pytest
from harness import SOURCE, output

HEADER = SOURCE / ".deps/cuda-newest/nvidia/cu13/include/cuda.h"
pytestmark = pytest.mark.skipif(not HEADER.exists(), reason="scripts/setup installs the header")

CONCERNED = re.compile(
    r"Load|Unload|Link|Launch|Synchronize|Query|Wait|Elapsed|Callback|HostFunc|[Cc]py|Memset"
    r"|Free|Destroy|Detach|Release|Reset|Unregister|SetLimit|GetProcAddress|ExportTable|Checkpoint"
    r"|(Get|Enumerate)\w*(Function|Kernel|Module|Library)|Graph\w*(Add\w*Node|Params)|EventRecord"
)

EXCUSES = {
    "it makes an image, which is then loaded by a hooked call": r"cuLink\w+",
    "it hands back a handle that devprint has seen, or none": (
        r"cuKernelGetLibrary|cuLibraryGetUnifiedFunction|cu\w+Get(Kernel|Function)Count"
        r"|cuFunc(Is)?Load(ed)?|cuModuleGetLoadingMode|cuGraphKernelNodeGetParams_v2"
    ),
    "the node neither runs a kernel nor calls the host": (
        r"cuGraph(Add|Exec)?(BatchMemOp|Empty|Event\w+|ExternalSemaphores\w+|Mem\w+)Node\w*"
    ),
    "the graph's nodes were seen when they were added": r"cuGraph(Add|Exec)ChildGraphNode\w*",
    "it orders work on the device, and the host goes on": (
        r"cu(Ctx|GreenCtx)WaitEvent|cuStreamWaitValue\d+_v2|cuWaitExternalSemaphoresAsync"
        r"|cuMemFreeAsync|cuMemset\w+Async"
    ),
    "the copy brings nothing to the host": (
        r"cuMemcpy(AtoA|AtoD|DtoA)_v2|cuMemcpy(DtoD|HtoA|HtoD)Async_v2|cuMemcpyPeerAsync"
        r"|cuFabricCpyBatchAsync"
    ),
    "it ends an object, and says nothing of any kernel": (
        r"cu(Event|Graph|MemPool|SurfObject|TexObject|TexRef|LogicalEndpoint)Destroy(_v2)?"
        r"|cuGraphDestroyNode|cuDestroyExternal\w+|cuMemAddressFree|cuMemRelease"
        r"|cuGraphicsUnregisterResource|cu\w*Release\w*UserObject|cuUserObjectRelease"
        r"|cuLogicalEndpointIdRelease|cuCtxResetPersistingL2Cache"
    ),
    "it has nothing to do with kernels": (
        r"cuLogs\w+Callback|cuCoredump\w+Callback|cuDeviceUnregisterAsyncNotification"
        r"|cuLogicalEndpointQuery|cuCheckpoint\w+"
    ),
    "its tables are private, and what they load keeps the driver's printf": r"cuGetExportTable",
}


def declared():
    """The symbols that a program can call, with either kind of default stream."""
    found = set()
    for flags in ([], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]):
        text = output("c++", "-E", "-P", "-x", "c++", *flags, HEADER)
        found |= set(re.findall(r"(?<!inline )\bCUresult\s+(cu\w+)\s*\(", text))
    return found


def hooked():
    rows = output(
        "c++", "-E", "-P", "-x", "c++", "-DDEVPRINT_HOOK(symbol,...)=symbol;",
        SOURCE / "interpose/cuda/hooks.def",
    )  # fmt: skip
    return {re.sub(r'["\s]', "", row) for row in rows.split(";")}


def excuses_for(symbol):
    name = re.sub(r"_pt(sz|ds)$", "", symbol)
    return [reason for reason, pattern in EXCUSES.items() if re.fullmatch(pattern, name)]


def test_every_function_is_hooked_or_excused():
    concerned = {symbol for symbol in declared() if CONCERNED.search(symbol)}
    assert {"cuLaunchHostFunc_v2_ptsz", "cuModuleLoadData", "cuMemcpyDtoH_v2_ptds"} < concerned
    assert sorted(symbol for symbol in concerned - hooked() if not excuses_for(symbol)) == []


def test_every_excuse_is_needed():
    assert [symbol for symbol in hooked() if excuses_for(symbol)] == []
    assert {reason for symbol in declared() for reason in excuses_for(symbol)} == set(EXCUSES)


def test_every_error_that_ends_a_context_is_a_fault():
    described = re.findall(
        r"/\*\*((?:(?!\*/).)*)\*/\s*(CUDA_ERROR_\w+)\s*=", HEADER.read_text(), re.S
    )
    fatal = {name for text, name in described if re.search(r"relaunched|cannot be used", text)}
    known = re.findall(
        r"case (CUDA_ERROR_\w+):", (SOURCE / "interpose/cuda/driver.cpp").read_text()
    )
    assert "CUDA_ERROR_EXTERNAL_DEVICE" in fatal
    assert fatal - set(known) == set()
