# shellcheck shell=bash
# Other people's clients, for the tests of the public API: buf, grpcurl, and Python with gRPC.
if [ ! -x "$CI_TOOLS/api/bin/grpcurl" ]; then
  micromamba create -q -y -p "$CI_TOOLS/api" -c conda-forge buf=1.66 grpcurl=1.9
fi
if [ ! -x "$CI_TOOLS/api-python/bin/python" ]; then
  python3 -m venv "$CI_TOOLS/api-python"
fi
"$CI_TOOLS/api-python/bin/pip" install -q -r examples/python/requirements.txt
export PATH="$PATH:$CI_TOOLS/api/bin"
export INQUEST_TEST_PYTHON="$CI_TOOLS/api-python/bin/python"
