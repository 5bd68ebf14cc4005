# shellcheck shell=bash
# The CUDA backend: its libraries, and NVIDIA's compiler from PyPI unless nvcc 13 is installed.
apt_install libelf-dev libzstd-dev liblz4-dev libxxhash-dev

nvcc_release=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin nvcc --version 2>/dev/null |
  sed -n 's/.*release \([0-9]*\).*/\1/p') || true
if ((${nvcc_release:-0} < 13)); then
  pip_install cuda nvidia-{cuda-nvcc,cuda-crt,nvvm,cuda-runtime,cuda-cccl,cuda-nvrtc}'==13.0.*'
fi

# The tests read the graft's machine code back, and hold the hooks against the newest cuda.h.
if wants test; then pip_install cuda-newest --no-deps nvidia-cuda-{nvdisasm,runtime}'>=13.5'; fi
