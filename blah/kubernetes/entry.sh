#!/bin/sh
# The first process of a job's container. The kernel gives that one only the signals that it catches, so it stays
# beside the wrapper and passes them on.

wrapper='' watcher=''

on_term() {
  woken=yes
  [ -n "$wrapper" ] || exit 143
  kill "$watcher"
  kill -s TERM "$wrapper"
  # Programs that are stopped could not save their work.
  kill -s CONT "$wrapper"
} 2>/dev/null

# Kubernetes cannot pause a pod. The CE annotates it instead, and the kubelet keeps the annotation in this file.
watch_for_suspension() {
  is_stopped=''
  while sleep 1; do
    if [ -s /crema/pod/suspended ]; then
      is_stopped=yes
      kill -s URG "$wrapper"
    elif [ -n "$is_stopped" ]; then
      is_stopped=''
      kill -s CONT "$wrapper"
    fi
  done
}

# An image may name another stop signal than TERM.
trap on_term HUP INT QUIT TERM

export HOME=/crema/scratch/home TMPDIR=/crema/scratch/tmp
mkdir -m 700 "$HOME" "$TMPDIR" || exit
command -v curl >/dev/null || export PATH="$PATH:/crema/scratch/tools"

while [ -s /crema/pod/suspended ]; do sleep 1; done
/bin/sh /crema/job/wrapper.sh &
wrapper=$!
watch_for_suspension &
watcher=$!

while woken=''; do
  wait "$wrapper"
  status=$?
  if [ "$status" -le 128 ] || [ -z "$woken" ]; then exit "$status"; fi
done
