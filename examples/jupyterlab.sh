#!/bin/sh
# A pool account may have no home, so Jupyter keeps its files in the job's folder.
export HOME="$PWD"
# In the environment, the secret is in no command line and no log.
export JUPYTER_TOKEN="$CREMA_SERVICE_SECRET"

# An open browser tab polls, which the CE takes for use. So Jupyter also ends idle kernels, and then itself.
exec jupyter lab --no-browser --ip="${JUPYTER_IP:-0.0.0.0}" --port="$CREMA_SERVICE_PORT" --port-retries=0 \
  --MappingKernelManager.cull_idle_timeout="$CREMA_SERVICE_IDLE_SECONDS" --MappingKernelManager.cull_connected=True \
  --ServerApp.shutdown_no_activity_timeout="$CREMA_SERVICE_IDLE_SECONDS" \
  --LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate
