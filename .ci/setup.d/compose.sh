# shellcheck shell=bash
# Compose version 2, for the test of deploy/compose.yaml. Debian 12 has only version 1.
if [ ! -x "$CI_TOOLS/compose/bin/docker-compose" ]; then
  micromamba create -q -y -p "$CI_TOOLS/compose" -c conda-forge docker-compose
fi
export PATH="$CI_TOOLS/compose/bin:$PATH"
