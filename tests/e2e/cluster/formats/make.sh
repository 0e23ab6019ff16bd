#!/usr/bin/env bash
# Fills an empty store with one concluded task and one that has not begun, as a fixture for a new
# format. The fixture of a released format is never made again.
#
#   make.sh INQUEST sqlite-N.db
#   make.sh INQUEST postgres://... && pg_dump --no-owner postgres://... > postgres-N.sql
set -euo pipefail
inquest=$1
export INQUEST_COORDINATOR=127.0.0.1:${PORT:-17700}

submit() {
  sed s/APP/till/g "$(dirname "$0")/../killed.txt" | "$inquest" submit - "$@"
}

"$inquest" coordinator --name fixture --listen "$INQUEST_COORDINATOR" --store "$2" &
coordinator=$!
"$inquest" worker --name fixture &
worker=$!
trap 'kill $(jobs -p); wait' EXIT
submit --wait
kill "$worker" && wait "$worker"
submit
kill -0 "$coordinator"
