# shellcheck shell=bash
# A current Compose, for the test of deploy/compose.yaml. Debian 12 has only version 1.
if [ ! -x "$CI_TOOLS/compose/bin/docker-compose" ]; then
  micromamba create -q -y -p "$CI_TOOLS/compose" -c conda-forge docker-compose=5
fi
export PATH="$CI_TOOLS/compose/bin:$PATH"
