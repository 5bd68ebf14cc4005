# The HIP backend needs only the runtime's headers, for the signatures of its hooks.
# The user's ROCm comes first. chipStar's headers, which lack this file, would not do.
find_path(DEVPRINT_HIP_INCLUDE_DIR hip/amd_detail/amd_hip_runtime.h
  HINTS ENV ROCM_PATH /opt/rocm PATHS "${PROJECT_SOURCE_DIR}/.deps/hip/usr" PATH_SUFFIXES include)
if(DEVPRINT_HIP_INCLUDE_DIR)
  set(DEVPRINT_WITH_HIP ON)
  set(DEVPRINT_HIP_STATUS "built with the headers in ${DEVPRINT_HIP_INCLUDE_DIR}")
else()
  set(DEVPRINT_HIP_STATUS "left out: it needs HIP's headers (scripts/setup installs them)")
endif()
