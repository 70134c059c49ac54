#!/usr/bin/env bash
# Fails if a program that was written against the last release could stop compiling.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
module=$(go list -m)

mk/release-source.sh "$work/release"
go build -o "$work/apidiff" golang.org/x/exp/cmd/apidiff
(cd "$work/release" && "$work/apidiff" -m -w "$work/release.api" "$module")

# apidiff exits 0 whatever it finds, and names each internal package on standard error.
changes=$("$work/apidiff" -m -incompatible "$work/release.api" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
if [ -n "$changes" ]; then
  printf 'These changes break the Go API of the last release. Keep each name as it was, and add a new one:\n%s\n' "$changes" >&2
  exit 1
fi
echo "The Go API is compatible with the last release."
