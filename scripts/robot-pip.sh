#!/bin/bash
# Installs what apt lacks, and any further pip arguments, with NumPy pinned to the version already there: a cv_bridge
# built for NumPy 1 crashes under NumPy 2. Nothing here depends on OpenCV, so that stays too.
set -euo pipefail

numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
# Outside a virtual environment this goes to the user's own folder, which Ubuntu 24.04 and later allow only when asked.
[[ -n ${VIRTUAL_ENV:-} ]] || export PIP_USER=1 PIP_BREAK_SYSTEM_PACKAGES=1
# Numba 0.58.0 claims to run on NumPy 1.21 and does not.
python3 -m pip install "numpy==$numpy" "numba>=0.55,!=0.58.0" "onnxruntime>=1.12" "PyWavelets>=1.1" "rosbags>=0.11.9" "$@"
