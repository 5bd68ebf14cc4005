# shellcheck shell=bash
# The OpenCL backend needs only headers. The demo needs a runtime, and the tests several.
apt_install opencl-c-headers spirv-headers

if wants test || [[ -v DEVPRINT_DEMO ]]; then
  apt_install opencl-clhpp-headers ocl-icd-opencl-dev pocl-opencl-icd
fi
if wants test; then
  apt_install oclgrind
  conda_install pocl pocl-cpu=7.1
  pip_install pyopencl 'pyopencl>=2025'
fi
if wants ci; then
  apt_install mesa-opencl-icd spirv-tools clang-14 llvm-spirv-14
  conda_install pocl5 pocl-cpu=5.0
fi
