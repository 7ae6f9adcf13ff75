#!/bin/sh
# Says what a job sees in its container.
echo "User $1 in $PWD, with GPU $CUDA_VISIBLE_DEVICES"
echo "The shell is $(readlink -f /bin/sh)"
if command -v nvidia-smi >/dev/null; then nvidia-smi -L; fi
