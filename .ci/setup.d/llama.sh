# shellcheck shell=bash
# A real model server and the smallest real chat model, for the test of a whole model-driven investigation.

llama="$CI_TOOLS/llama"
mkdir -p "$llama/bin"
if [ ! -x "$llama/bin/llama-server" ]; then
  micromamba create -q -y -p "$llama/env" -c conda-forge 'llama.cpp=9222=cpu*'
  # Only this program goes on PATH: the environment's other programs would hide the system's.
  ln -sf "$llama/env/bin/llama-server" "$llama/bin/"
fi
if [ ! -f "$llama/model.gguf" ]; then
  python3 -m venv "$llama/python"
  "$llama/python/bin/pip" install -q 'huggingface_hub==2.*' 'numpy==2.*' gguf==0.19.0
  "$llama/python/bin/python" scripts/smollm_to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct "$llama/model.part"
  mv "$llama/model.part" "$llama/model.gguf"
fi
export PATH="$llama/bin:$PATH" INQUEST_TEST_GGUF="$llama/model.gguf"
