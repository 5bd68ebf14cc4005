"""install-kernel, and floods through a real jupyter_server with its default rate limits."""

import json
import sys
import time
import urllib.request
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from harness import output, run, start

websocket = pytest.importorskip("websocket")
from notebook import kernel_environment  # noqa: E402

INSTALL = [sys.executable, "-m", "devprint", "install-kernel"]


@pytest.fixture
def env(newest_rocm, tmp_path):
    folders = ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "TMPDIR")
    return kernel_environment("7", newest_rocm | dict.fromkeys(folders, tmp_path))


@pytest.fixture
def channel(env, tmp_path):
    output(*INSTALL, "--user", "--name", "GPU", env=env)
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with start(*command, env=env, cwd=tmp_path, stdout=None, stderr=None) as server:
        try:
            description = tmp_path / f"jpserver-{server.pid}.json"
            for _ in range(600):
                time.sleep(0.1)
                if description.exists() and description.stat().st_size:
                    break
            details = json.loads(description.read_text())
            address = f"127.0.0.1:{details['port']}/api/kernels"
            query = f"?token={details['token']}"
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"http://{address}{query}", b'{"name": "gpu"}', 60) as reply:
                url = f"ws://{address}/{json.load(reply)['id']}/channels{query}"
            with closing(websocket.create_connection(url, 120)) as connection:
                yield connection
        finally:
            server.terminate()


def run_cell(channel, code):
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
    request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    channel.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
    text = ""
    while True:
        message = json.loads(channel.recv())
        if message["parent_header"].get("msg_id") == header["msg_id"]:
            text += message["content"].get("text", "")
            if message["content"].get("execution_state") == "idle":
                return text


def test_floods_pass_the_servers_limits(channel):
    run_cell(channel, "from rocm import Gpu; gpu = Gpu(hold_gil=True)")

    shown, _, notice = run_cell(channel, "gpu.flood('\"é\"', 2_000_000)").rpartition("\ndevprint: ")
    whole = "".join(f'dev "é" tid {i}\n' for i in range(2_000_000))
    is_whole = whole.startswith(shown) and Path(notice.split()[-1]).read_text() == whole
    assert is_whole
    assert len(shown) > 2_000_000

    syncs = run_cell(channel, "for i in range(6000): gpu.flood(str(i), 1)")
    assert syncs.splitlines() == [f"dev {i} tid 0" for i in range(6000)]


def test_install_kernel_into_a_prefix(env, tmp_path):
    output(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    output(tmp_path / "venv/bin/python", *INSTALL[1:], "--sys-prefix", env=env)
    spec = json.loads((tmp_path / "venv/share/jupyter/kernels/devprint/kernel.json").read_text())
    assert spec["argv"][0].endswith("/devprint-run")
    assert spec["argv"][1] == str(tmp_path / "venv/bin/python")


def test_a_bad_kernel_name_is_refused(env):
    result = run(*INSTALL, "--name", "a/b", env=env)
    assert result.returncode == 1
    assert "Invalid kernel name 'a/b'" in result.stderr
