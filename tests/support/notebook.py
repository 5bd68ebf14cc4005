"""Runs cells in a real ipykernel."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import BUILD, RUN, SOURCE, Environment, environment
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

IPYKERNELS = {"7": SOURCE / ".deps/jupyter", "6.17": SOURCE / ".deps/jupyter-old"}


def kernel_environment(ipykernel: str = "7", extra: Environment = None) -> dict[str, str]:
    paths = [IPYKERNELS[ipykernel], SOURCE / "tests/support", BUILD / "python"]
    env = environment(extra) | {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}
    env["PYTHONPATH"] = ":".join(map(str, [*paths, *filter(None, [os.getenv("PYTHONPATH")])]))
    env.pop("PYTEST_CURRENT_TEST", None)  # it turns ipykernel's capture of descriptors off
    return env


class Notebook:
    def __init__(self, manager: Any) -> None:
        self.manager = manager
        self.client = manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=60)

    def messages(self, code: str) -> Iterator[tuple[float, str, str]]:
        """The seconds since a cell was sent, the kind and the text of each of its outputs."""
        began = time.monotonic()
        cell = self.client.execute(code)
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            content = message["content"]
            is_ours = message["parent_header"].get("msg_id") == cell
            if message["msg_type"] == "stream":
                kind = content["name"] if is_ours else "another cell's " + content["name"]
                yield time.monotonic() - began, kind, content["text"]
            elif message["msg_type"] == "error":
                yield time.monotonic() - began, "error", f"{content['ename']}: {content['evalue']}"
            elif is_ours and content.get("execution_state") == "idle":
                self.client.get_shell_msg(timeout=10)
                return

    def outputs(self, code: str) -> dict[str, str]:
        texts: dict[str, str] = {}
        for _, kind, text in self.messages(code):
            texts[kind] = texts.get(kind, "") + text
        return texts

    def run(self, code: str) -> str:
        """The stdout of a cell that must have no other output."""
        texts = self.outputs(code)
        assert set(texts) <= {"stdout"}, {kind: text[:500] for kind, text in texts.items()}
        return texts.get("stdout", "")


@contextmanager
def start_notebook(env: dict[str, str], preload: bool, *options: str) -> Iterator[Notebook]:
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", *options]
    manager = KernelManager()
    manager._kernel_spec = KernelSpec(argv=[str(RUN)] * preload + command, language="python")
    manager.start_kernel(env=env, stdout=subprocess.DEVNULL)
    try:
        notebook = Notebook(manager)
        try:
            yield notebook
        finally:
            notebook.client.stop_channels()
    finally:
        if manager.has_kernel:
            manager.shutdown_kernel(now=True)
