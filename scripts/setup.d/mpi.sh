# shellcheck shell=bash
# The launchers that the tests of many ranks run under.
if wants ci; then apt_install mpich openmpi-bin; fi
