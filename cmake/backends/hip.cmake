# The HIP backend needs only the runtime's headers, for the signatures of its hooks.
find_path(DEVPRINT_HIP_INCLUDE_DIR hip/hip_runtime_api.h
  HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
if(DEVPRINT_HIP_INCLUDE_DIR)
  set(DEVPRINT_WITH_HIP ON)
  set(DEVPRINT_HIP_STATUS "built with the headers in ${DEVPRINT_HIP_INCLUDE_DIR}")
else()
  set(DEVPRINT_HIP_STATUS "left out: it needs HIP's headers (scripts/setup installs them)")
endif()
