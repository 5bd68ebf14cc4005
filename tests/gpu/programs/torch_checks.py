"""PyTorch and Triton."""

import torch
import triton
import triton.language as tl
from checks import check

torch.manual_seed(0)
torch.use_deterministic_algorithms(True)


@triton.jit
def show_and_double(values):
    where = values + tl.arange(0, 32)
    tl.device_print("x", tl.load(where))
    tl.store(where, 2 * tl.load(where))


def launch(values):
    show_and_double[(1,)](values, num_warps=1)
    return values


def numbers():
    return torch.arange(32, dtype=torch.int32, device="cuda")


@check
def triton_kernel():
    return launch(numbers()).cpu().numpy()


@check
def training_steps():
    model = torch.nn.Sequential(
        torch.nn.Embedding(100, 64),
        torch.nn.LayerNorm(64),
        torch.nn.Linear(64, 64),
        torch.nn.Dropout(0.1),
        torch.nn.GELU(),
        torch.nn.Linear(64, 10),
    ).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    # The loader forks its workers from a process that has printed.
    batches = torch.utils.data.DataLoader(
        range(100), batch_size=25, num_workers=2, multiprocessing_context="fork"
    )
    for batch in batches:
        inputs = batch.cuda()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), inputs % 10).backward()
        optimizer.step()
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu().numpy()


@check
def cuda_graph():
    values = numbers()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        launch(values).add_(1)
    for _ in range(3):
        graph.replay()
    return values.cpu().numpy()


@check
def profiler():
    values = numbers()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        launch(values).add_(1)
        torch.cuda.synchronize()
    on_device = torch.autograd.DeviceType.CUDA
    names = [event.name[:40] for event in profile.events() if event.device_type == on_device]
    assert "show_and_double" in names, names
    return str(sorted(names))


@check
def compiled():
    function = torch.compile(lambda x, index: x[index].sin() * 3 + 1, mode="reduce-overhead")
    x = torch.linspace(0, 9, 4096, device="cuda")
    index = torch.arange(4095, -1, -1, device="cuda")
    for _ in range(3):  # the third replays a graph
        result = function(x, index).cpu()
    return result.numpy()


@check
def device_assert():
    launch(numbers())
    try:
        torch.ones(4, device="cuda")[torch.tensor([9], device="cuda")].cpu()
    except RuntimeError as error:
        return str(error).splitlines()[0]
    raise AssertionError("an index out of range passed")
