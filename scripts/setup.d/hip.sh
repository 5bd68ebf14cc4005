# shellcheck shell=bash
# The HIP backend: HIP's headers, with Debian's runtime, and a newer runtime for the tests.
apt_install libamdhip64-dev || echo "setup: this system has no HIP headers, so that backend is left out"
if wants test; then conda_install rocm hip-runtime-amd=6.3.3=hecca717_2; fi
if wants ci; then
  apt_install hipcc lld-22
  conda_install rocm-device --no-deps rocm-device-libs=6.4.3
fi
