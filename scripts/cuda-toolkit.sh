#!/usr/bin/env bash
# Usage: cuda-toolkit.sh demo|test
# Prints the CMake flag that names a CUDA toolkit, after installing NVIDIA's wheels in build/cuda if
# the machine has none. The demo needs one only where there is a GPU; the tests compile kernels
# anywhere, and the benchmark links cuBLAS and cuSOLVER.
set -euo pipefail
cd "$(dirname "$0")/.."
use() { echo "-DCUDAToolkit_ROOT=$1" && exit; }

command -v nvcc >/dev/null && exit
system=${CUDA_HOME:-/usr/local/cuda}
[[ -x $system/bin/nvcc ]] && use "$system"

driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | head -n 1) || true
driver=${driver%%.*}
[[ $driver =~ ^[0-9]+$ ]] || driver=
[[ $1 == demo && -z $driver ]] && exit
if [[ -n $driver ]] && ((driver < 580)); then
  echo "This driver needs a CUDA 12 toolkit, which pip lacks; install one to use the GPU." >&2
  exit
fi

parts=nvcc,nvvm,crt,cccl,cudart,nvrtc
[[ $1 == test ]] && parts+=,cublas,cusolver,cusparse,nvjitlink,culibos
folder=$PWD/build/cuda
if [[ ! -e $folder/has-$1 ]]; then
  echo "Installing the CUDA 13 toolkit ($parts) in build/cuda" >&2
  scripts/install-packages.sh python >&2
  /usr/bin/python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet "cuda-toolkit[$parts]==13.0.2" >&2
  # The wheels lack the names that nvcc and the linker look for.
  ln -sfn "$folder"/lib/python*/site-packages/nvidia/cu13 "$folder/toolkit"
  ln -sfn lib "$folder/toolkit/lib64"
  for library in "$folder"/toolkit/lib/lib*.so.1[0-9]; do
    ln -sf "${library##*/}" "${library%.*}"
  done
  touch "$folder/has-$1"
fi
use "$folder/toolkit"
