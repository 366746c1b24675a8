#!/usr/bin/env bash
# Runs once, when the image is built. Everything goes beside source/, where any user can read it.
set -euo pipefail
umask 022
cd "$(dirname "$0")"
root=$(dirname "$PWD")

packages() {
  if command -v apt-get >/dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
  else
    dnf install -y -q "$@"
  fi
}

find_python() {
  for python in /usr/{local/,}bin/python3.{13,12,11} "$root"/python/*/bin/python3; do
    "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info.releaselevel != "final")' \
      2>/dev/null && return
  done
  return 1
}

ldconfig -p | grep libseccomp.so >/dev/null || packages libseccomp2 || packages libseccomp
if ! find_python; then
  packages python3-pip
  python3 -m pip install -q --target "$root/uv" uv
  "$root/uv/bin/uv" python install 3.12 --install-dir "$root/python" --no-bin
  find_python
fi
"$python" -m autograder.install "$root/venv" "$(grep '^torch==' requirements.txt || true)" \
  -r requirements.txt
"$root/venv/bin/python" -m compileall -q autograder
