# shellcheck shell=bash
# What a real chaos scenario needs to make its network and to signal its nodes.
if ! type -P nft ip kill >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends iproute2 nftables procps
fi
