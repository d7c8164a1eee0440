#!/bin/sh
file=$(mktemp)
ship get "$file"
cat "$file"
echo "{\"jsonrpc\":\"2.0\",\"id\":${ID:-5},\"method\":\"ping\"}" | ship rpc
