# shellcheck shell=bash
# What scripts/run, scripts/test, scripts/lint and .ci/run share. It writes only to standard error.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)
tools=$root/build-tools
python=$tools/python/bin/python

say() {
  echo "dpwb: $*" >&2
}

# Prints those of the given packages that are neither installed nor provided by one that is.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides} \n' |
    grep '^installed ' | tr , ' ')
  for package in "$@"; do
    [[ $installed == *" $package "* ]] || echo "$package"
  done
}

apt_install() {
  local missing sudo=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "installing the missing packages${sudo[*]:+ through sudo}: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq >&2 </dev/null || say "going on with the old package lists"
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends --no-remove "${missing[@]}" >&2 </dev/null ||
    { say "could not install: ${missing[*]}" && exit 1; }
}

# need_packages 'run|test' installs those groups of packages.txt, if this system has apt.
need_packages() {
  needed=$(awk -v groups="^($1)\$" '$1 ~ groups { printf "%s ", $2 }' "$root/scripts/packages.txt")
  # Ubuntu 24.04's MPICH starts each rank as a run of its own.
  if grep -qsx 'UBUNTU_CODENAME=noble' /etc/os-release; then
    needed=${needed/mpich libmpich-dev/openmpi-bin libopenmpi-dev}
  fi
  if type apt-get dpkg-query >/dev/null 2>&1; then
    # shellcheck disable=SC2086 # one word for each package
    apt_install $needed
  fi
}

# Makes $python, an environment in which to build, test and type-check the Python package.
need_python() {
  local packages=(pip pytest scikit-build-core scikit-learn==1.9.1 pandas==3.0.6 mypy==1.20.0
    pandas-stubs==3.0.0.260204)
  [[ -x $tools/python/bin/pytest ]] && return
  say "installing into $tools/python: ${packages[*]}"
  if type micromamba >/dev/null 2>&1; then
    micromamba create --quiet --yes --prefix "$tools/python" -c conda-forge python=3.12 \
      "${packages[@]}" >&2
  else
    need_packages venv
    python3 -m venv "$tools/python"
    "$python" -m pip install --quiet "${packages[@]}" >&2
  fi
}

# configure FOLDER [CMake options]
configure() {
  local log
  log=$(CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/$1" "${@:2}" 2>&1) && return
  echo "$log" >&2
  say "cannot set up the build. It needs your system's equivalents of these Debian packages:"
  echo "  $needed" >&2
  exit 1
}

# build FOLDER TARGET... shows the compiler's output only if the build fails. Builds take turns.
build() {
  local log
  [[ -x $root/$1/dpwb ]] || say "building $1/dpwb"
  log=$(flock "$root/$1" cmake --build "$root/$1" -j "$cores" --target "${@:2}" 2>&1 </dev/null) &&
    return
  echo "$log" >&2
  exit 1
}
