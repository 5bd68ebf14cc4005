# shellcheck shell=bash
# The device headers' tests: libc++'s std::format is their oracle.
if wants ci; then apt_install libc++-22-dev libc++abi-22-dev; fi
