# shellcheck shell=bash
# The HIP backend: headers for a system with no ROCm, and two runtimes and compilers for the tests.
apt_unpack hip libamdhip64-dev || echo "setup: apt has no HIP headers, so that backend needs a ROCm of your own"
if wants test; then
  apt_unpack_runnable rocm5 libamdhip64-5 || echo "setup: the tests that need ROCm 5 will be skipped"
  conda_install rocm hip-runtime-amd=6.3.3=hecca717_2
fi
if wants ci; then
  apt_unpack_runnable hipcc hipcc
  # hipcc looks for clang beside itself, and must not be led to another ROCm.
  cat >.deps/hipcc/hipcc <<'END'
#!/bin/sh
HIP_PATH=$(dirname "$0")/usr
export HIP_PATH ROCM_PATH="$HIP_PATH" HIP_CLANG_PATH=/usr/bin
exec "$HIP_PATH/bin/hipcc" "$@"
END
  chmod +x .deps/hipcc/hipcc
  apt_install lld-22
  conda_install rocm-device --no-deps rocm-device-libs=6.4.3
fi
