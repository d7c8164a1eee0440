#!/bin/sh
set -e
export SHIP_STAGE=test
file=$(mktemp)
echo "replicas: 3" >"$file"
ship version
ship apply -f "$file" --token "$API_TOKEN" session.yaml
