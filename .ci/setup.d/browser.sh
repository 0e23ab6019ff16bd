# shellcheck shell=bash
# Chromium with a Chinese font, its driver, and Graphviz, for the tests of the report and the dashboard.
if ! dpkg -s chromium fonts-wqy-microhei graphviz >/dev/null 2>&1; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends \
    chromium fonts-wqy-microhei graphviz
fi
python3 -c 'import playwright' 2>/dev/null || python3 -m pip install -q 'playwright>=1.49,<2'
