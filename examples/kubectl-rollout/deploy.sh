#!/bin/sh
# Sets a new image and waits until the pods are ready.
set -eu

namespace=${namespace:-prod}
kubectl -n "$namespace" set image deployment/web "web=web:${1:-1.4.0}"

tries=0
until [ "$(kubectl -n "$namespace" get deployment/web -o 'jsonpath={.status.readyReplicas}')" = 3 ]; do
    tries=$((tries + 1))
    if [ "$tries" -ge 30 ]; then
        kubectl -n "$namespace" rollout undo deployment/web
        exit 1
    fi
    sleep "${POLL_SECONDS:-0}"
done
echo "web is ready after $tries retries"
