# shellcheck shell=bash
# Debian's Prometheus and promtool, for the tests that start one.
if ! command -v promtool >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends prometheus
fi
