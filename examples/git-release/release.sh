#!/bin/sh
# Tags the next patch version, if the work tree is clean.
set -eu

dirty=$(git status --porcelain)
[ -z "$dirty" ] || { echo "commit your changes first" >&2; exit 1; }
last=$(git describe --tags --abbrev=0)
next=${last%.*}.$((${last##*.} + 1))
changes=$(git log --format='- %s' "$last..HEAD")

printf 'Release %s\n\n%s\n' "$next" "$changes" | git tag --annotate --file - "$next"
git push origin "$next"
echo "released $next"
