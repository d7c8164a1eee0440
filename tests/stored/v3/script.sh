#!/bin/sh
set -e
folder=$(mktemp -d)
ship clone "$folder/repo" >/dev/null
cat "$folder/repo/src/main"
ship list | tail -1
ship poll
ship poll
rm -r "$folder"
