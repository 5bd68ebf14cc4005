# shellcheck shell=bash
# The OpenCL backend needs only headers. The demo needs a loader and a runtime, and the tests several.
# No runtime is registered in /etc/OpenCL, where it could become a program's first platform.
apt_unpack opencl opencl-c-headers opencl-clhpp-headers spirv-headers ocl-icd-libopencl1

if wants test || [[ -v DEVPRINT_DEMO ]]; then
  apt_unpack_runnable pocl-icd pocl-opencl-icd
fi
if wants test; then
  # Some tests open the system's loader, as a user's program does.
  [[ $(/sbin/ldconfig -p) == *libOpenCL.so.1* ]] || apt_install ocl-icd-libopencl1
  apt_install oclgrind
  conda_install pocl pocl-cpu=7.1
  pip_install pyopencl 'pyopencl>=2025'
fi
if wants ci; then
  apt_unpack_runnable mesa mesa-opencl-icd
  apt_install spirv-tools clang-14 llvm-spirv-14
  conda_install pocl5 pocl-cpu=5.0
fi
