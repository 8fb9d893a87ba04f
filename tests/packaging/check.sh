#!/usr/bin/env bash
# Uses the last commit as a user would, in a folder outside the checkout. Each argument is a use; by default, all five.
#
#   installed  a C++ program, against an installed tree that has been moved; and two that ship their plans
#   archive    the same, against the unpacked .tar.gz; this also looks into the .deb
#   fetched    the same, with FetchContent from a git URL
#   wheel      a Python program, in a new virtual environment that has a wheel installed
#   git        the same, with pip building from a git URL
set -euo pipefail

checkout=$(git -C "$(dirname "${BASH_SOURCE[0]}")" rev-parse --show-toplevel)
commit=$(git -C "$checkout" rev-parse HEAD)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$checkout/tests/packaging/consumer" .
export CMAKE_GENERATOR=Ninja CCACHE_BASEDIR=$work TMPDIR=$work PIP_DISABLE_PIP_VERSION_CHECK=1

fail() {
  echo "check.sh: $*" >&2
  exit 1
}

quietly() { "$@" >log 2>&1 || fail "$(cat log)"$'\n'"this failed: $*"; }

# Each use deletes this again before it runs its program, which shows that the program needs none of it.
clone() { quietly git clone "$checkout" source; }

build() {
  clone
  quietly cmake -S source -B source/build
  quietly cmake --build source/build
}

# The arguments are for CMake.
run_cpp() {
  rm -rf source program
  quietly cmake -S consumer -B program "$@"
  quietly cmake --build program
  RICCI_CACHE_DIR=$(mktemp --directory) program/consumer
}

# The arguments are for pip.
run_python() {
  rm -rf source
  python3 -m venv --clear environment
  quietly environment/bin/pip install "$@"
  RICCI_CACHE_DIR=$(mktemp --directory) environment/bin/python consumer/main.py
}

check_library() {
  local leaked
  [[ $(readelf --dynamic "$1") == *'soname: [libricci.so.'* ]] || fail "$1 has no versioned soname"
  leaked=$(nm --dynamic --defined-only --demangle "$1" |
    sed -E '/^[0-9a-f]+ . ([a-z ]+ for )?ricci::(dlpack::|mpi::|[A-Z][A-Za-z0-9]*(::|$))?(operator.*|~?[A-Za-z0-9_]*)([[(].*)?$/d')
  [[ -z $leaked ]] || fail "$1 exports more than its public symbols:"$'\n'"$leaked"
}

# The programs that ship their plans run at sizes of their own, with no module that could compile, and no variable set.
run_without_compilers() {
  quietly cmake -S consumer -B program "-DEXAMPLES=$checkout/examples"
  quietly cmake --build program
  quietly cmake --install program --prefix deployed
  rm -rf program
  mv moved/lib*/libricci_cpu.so .
  env --ignore-environment deployed/bin/embedded 17 90 23 3
  env --ignore-environment deployed/bin/installed 33 8 61 7
  mv libricci_cpu.so "$(dirname moved/lib*/libricci.so)"
}

use_installed() {
  build
  quietly cmake --install source/build --prefix first
  mv first moved
  check_library moved/lib*/libricci.so
  run_cpp "-DCMAKE_PREFIX_PATH=$work/moved"
  run_without_compilers
  quietly moved/bin/ricci explain 'ij,jk->ik' 'f32[8,8]' 'f32[8,8]'
}

use_archive() {
  build
  quietly cpack --config source/build/CPackConfig.cmake -B packages
  [[ $(dpkg-deb --contents packages/*.deb) == *ricci-config.cmake* ]] || fail "the .deb has no CMake package"
  mkdir unpacked
  tar --extract --file packages/*.tar.gz --directory unpacked --strip-components=1
  run_cpp "-DCMAKE_PREFIX_PATH=$work/unpacked"
}

use_fetched() { run_cpp "-DREPOSITORY=file://$checkout" "-DCOMMIT=$commit"; }

use_wheel() {
  clone
  python3 -m venv --clear environment
  quietly environment/bin/pip wheel --no-deps --config-settings=build-dir=build --wheel-dir wheels ./source
  run_python "$(echo wheels/*.whl)[cuda]"
}

# Older versions of pip want a host in such a URL.
use_git() { run_python --config-settings=build-dir=build "ricci[cuda] @ git+file://localhost$checkout@$commit"; }

(($# > 0)) || set -- installed archive fetched wheel git
for use in "$@"; do
  declare -F "use_$use" >/dev/null || fail "there is no use called $use"
  echo "== $use"
  "use_$use"
done
