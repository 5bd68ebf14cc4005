# shellcheck shell=bash
# What the tests of the Python package drive: a wheel builder, two ipykernels and a server.
if wants test; then
  apt_install git
  pip_install jupyter 'ipykernel>=7,<8' 'jupyter_server>=2,<3' 'websocket-client' wurlitzer \
    'scikit-build-core>=0.10'
  pip_install jupyter-old 'ipykernel==6.17.*' 'ipython<9' 'jupyter_client<8'
fi
