#!/usr/bin/env bash
# Builds llama.cpp for this processor, once, and runs prefill.py with the arguments given.
# Needs a C++ compiler and Python. PREFILL names a `prefill` example that is already built.
set -euo pipefail
cd "$(dirname "$0")/../.."

version=0.3.38
peer=$PWD/target/benchmarks/llama-cpp-$version
source=$peer/llama_cpp_python-$version
export PATH=$peer/venv/bin:$PATH

if [[ ! -e $peer/built ]]; then
    python3 -m venv "$peer/venv"
    pip install --quiet cmake ninja scikit-build-core gguf safetensors \
        diskcache jinja2 typing-extensions
    pip download --quiet --no-deps --no-build-isolation --no-binary llama-cpp-python \
        --dest "$peer" "llama-cpp-python==$version"
    tar -xf "$source.tar.gz" -C "$peer"
    # All arithmetic is in ggml, which gets -O3 -march=native. The rest only describes the graph,
    # for some 200 architectures, and optimising it would take most of the build.
    echo 'target_compile_options(llama PRIVATE -O0)' >>"$source/vendor/llama.cpp/src/CMakeLists.txt"
    cmake -S "$source/vendor/llama.cpp" -B "$peer/build" -G Ninja --log-level=WARNING \
        -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DBUILD_SHARED_LIBS=ON \
        -DLLAMA_BUILD_{COMMON,TESTS,TOOLS,EXAMPLES,SERVER,APP}=OFF
    nice cmake --build "$peer/build" --target llama --parallel "$(nproc)"
    touch "$peer/built"
fi

if [[ -z ${PREFILL:-} ]]; then
    cargo build --release --locked --example prefill
    PREFILL=target/release/examples/prefill
fi
# Idle BLAS threads in numpy would count as llama.cpp's CPU time.
OPENBLAS_NUM_THREADS=1 LLAMA_CPP_LIB_PATH=$peer/build/bin PYTHONPATH=$source \
    python benchmarks/engines/prefill.py "$PREFILL" "$peer/model.gguf" "$@"
