#!/usr/bin/env bash
# Installs the package as a user would, and runs a query, the command and its studio.
# usage: install.sh bare|git WHEEL_DIR [PIP_FLAG...]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT

case $1 in
  bare)
    debootstrap --variant=minbase --include=python3-venv bookworm "$work" >/dev/null
    cp "$2"/*.whl "$work/"
    inside=(chroot "$work" env -i PATH=/usr/bin:/bin)
    venv=/venv
    wanted=/$(basename "$2"/*.whl)
    ;;
  git)
    inside=(env)
    venv=$work/venv
    wanted=git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)
    ;;
esac
"${inside[@]}" python3 -m venv "$venv"
"${inside[@]}" "$venv/bin/pip" install -q --no-index "${@:3}" "$wanted"
"${inside[@]}" "$venv/bin/nostos" generate temperature_drift --output "$venv/plant.csv"
"${inside[@]}" "$venv/bin/python" - "$venv" <<'END'
import re, subprocess, sys, urllib.request
import nostos
print(nostos.sql(f"SELECT machine, max(temp) FROM '{sys.argv[1]}/plant.csv' GROUP BY machine"))
with subprocess.Popen([f"{sys.argv[1]}/bin/nostos", "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
    try:
        address = re.search("http://[^#]*", server.stderr.readline())[0]
        studio = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address + "studio.js").read()
    finally:
        server.terminate()
assert len(studio) > 10_000
END
