#!/bin/sh
# A minimal MCP client. Its request ids differ on every run.
set -eu

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkfifo "$folder/in" "$folder/out"
weather-server --stdio <"$folder/in" >"$folder/out" &
exec 3>"$folder/in" 4<"$folder/out"

request() {
    printf '{"jsonrpc":"2.0","id":"%s","method":"%s","params":%s}\n' "$1-$$" "$1" "$2" >&3
    IFS= read -r reply <&4
    case $reply in *"\"$1-$$\""*) ;; *) echo "no reply to $1" >&2; exit 1 ;; esac
}

request initialize '{"protocolVersion":"2025-06-18","clientInfo":{"name":"example"}}'
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&3
request tools/call '{"name":"forecast","arguments":{"city":"Oslo"}}'
echo "$reply" | sed 's/.*"text":"\([^"]*\)".*/\1/'

exec 3>&-
wait $!
