# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts. It chooses where compilers and libraries come from, and sets:
#   toolchain  system (the default on Debian 12 and 13) or conda (elsewhere); CONVWATCH_TOOLCHAIN overrules it
#   debian     Debian's release, or nothing
#   conda      the folder of the conda-forge environment
#   python     the interpreter that has the tests' modules

# shellcheck source=/dev/null
debian=$([ -r /etc/os-release ] && . /etc/os-release && [ "${ID:-}" = debian ] && echo "${VERSION_ID:-}") || true
case "${CONVWATCH_TOOLCHAIN:-}:$debian" in
  system:* | :12 | :13) toolchain=system ;;
  conda:* | :*) toolchain=conda ;;
  *)
    echo "CONVWATCH_TOOLCHAIN: '$CONVWATCH_TOOLCHAIN' is not one of system, conda" >&2
    exit 2
    ;;
esac

# Root's is outside its home, since the environment's PostgreSQL runs as another user.
if [ "$(id -u)" -eq 0 ]; then
  conda=${CONVWATCH_CONDA:-/opt/convwatch-conda}
else
  conda=${CONVWATCH_CONDA:-${XDG_CACHE_HOME:-$HOME/.cache}/convwatch/conda}
fi

python=/usr/bin/python3
# Until scripts/install-deps has made the environment, the build takes what the system has.
if [ "$toolchain" = conda ] && [ -d "$conda/conda-meta" ]; then
  python=$conda/bin/python3
  export PATH=$conda/bin:$PATH CMAKE_PREFIX_PATH=$conda CUDA_HOME=$conda
  export CC=$conda/bin/x86_64-conda-linux-gnu-gcc CXX=$conda/bin/x86_64-conda-linux-gnu-g++
  export NVCC_CCBIN=$CXX
fi
