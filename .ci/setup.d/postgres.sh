# shellcheck shell=bash
# Debian's PostgreSQL, for the tests that start one. Debian keeps the server's programs off PATH.
if ! compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends postgresql
fi
PATH="$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH"
export PATH
