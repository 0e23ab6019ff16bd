# shellcheck shell=bash
# Debian's Alertmanager, for the test that starts one.
if ! command -v prometheus-alertmanager >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends prometheus-alertmanager
fi
