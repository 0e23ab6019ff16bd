# shellcheck shell=bash
# A Kubernetes control plane, for the tests that start one.
if [ ! -x "$CI_TOOLS/kubernetes/bin/kube-apiserver" ]; then
  micromamba create -q -y -p "$CI_TOOLS/kubernetes" -c conda-forge \
    kubernetes-server kubernetes-client etcd
fi
export PATH="$PATH:$CI_TOOLS/kubernetes/bin"
