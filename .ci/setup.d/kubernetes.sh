# shellcheck shell=bash
# A Kubernetes control plane, for the tests that start one.
if [ ! -x "$CI_TOOLS/kubernetes/bin/kube-apiserver" ]; then
  micromamba create -q -y -p "$CI_TOOLS/kubernetes" -c conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4
fi
export PATH="$PATH:$CI_TOOLS/kubernetes/bin"
