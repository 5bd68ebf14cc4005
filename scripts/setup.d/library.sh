# shellcheck shell=bash
# The device headers' tests: libc++'s std::format is their oracle. It is only unpacked, as apt would
# remove any other version of libc++ to install it.
if wants ci; then apt_unpack libcxx libc++-22-dev libc++abi-22-dev; fi
