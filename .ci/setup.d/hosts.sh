# shellcheck shell=bash
# The programs with which a live worker reads its host.
if ! command -v ss >/dev/null || ! command -v free >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends iproute2 procps
fi
