# shellcheck shell=bash
# systemd-analyze, for the test of the units in deploy/systemd.
if ! command -v systemd-analyze >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends systemd
fi
