#!/usr/bin/env bash
# Unpacks the source of the last release into the folder $1, or fails.
set -euo pipefail

readonly release=d4251add77c9da6f960e70caa7f66ef7fd5c898e
readonly root="$(dirname "$0")/.."

# A shallow clone lacks the commit.
if ! git -C "$root" cat-file -e "$release^{commit}" 2>/dev/null && ! git -C "$root" fetch --quiet --no-tags origin "$release"; then
  echo "the last release, commit $release, is not in this checkout and could not be fetched: use a full clone" >&2
  exit 1
fi
mkdir -p "$1"
git -C "$root" archive "$release" | tar -x -C "$1"
