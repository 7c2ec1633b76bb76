#!/usr/bin/env bash
# Cross-compiles for aarch64, and runs tests on the fake driver under QEMU, with pages of 64 KiB.
#   tools/check_arm.sh [pytest options]
# It needs Debian with a Python of 3.11 or later, and qemu-user, gcc-aarch64-linux-gnu and
# libc6-dev-arm64-cross. It keeps an Arm Python and its packages in build/arm.
set -euo pipefail
cd "$(dirname "$0")/.."
arm=$PWD/build/arm

if [[ ! -e $arm/python ]]; then
    mkdir -p "$arm"/{lists,archives}/partial "$arm/root"
    touch "$arm/status"
    apt=(apt-get -qy -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$arm/lists" -o Dir::State::status="$arm/status" -o Dir::Cache="$arm")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
    for package in "$arm"/archives/*.deb; do
        dpkg -x "$package" "$arm/root"
    done

    # Processes that the tests start go through this too, as their sys.executable. The compile
    # server gets small pages, since nvJitLink can't be loaded under QEMU's large ones.
    cat >"$arm/launcher" <<SCRIPT
#!/bin/sh
case "\$*" in *child/server.py*) page=4096 ;; *) page=65536 ;; esac
exec qemu-aarch64 -p \$page -L "$arm/root" -0 "$arm/python" -E PYTHONHOME="$arm/root/usr" \\
    "$arm/root/usr/bin/python3" "\$@"
SCRIPT
    chmod +x "$arm/launcher"
    version=$("$arm/launcher" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    mapfile -t requirements < <(python3 -c '
import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*project["dependencies"], *project["optional-dependencies"]["cu13"], sep="\n")')
    python3 -m pip install -q --only-binary=:all: --python-version "$version" \
        --platform=manylinux{2014,_2_27,_2_28}_aarch64 \
        --target "$arm/root/usr/lib/python3/dist-packages" \
        "${requirements[@]}" setuptools pytest pytest-timeout pytest-xdist hypothesis ml_dtypes
    mv "$arm/launcher" "$arm/python"
fi

export CC=aarch64-linux-gnu-gcc
CFLAGS="-Werror -idirafter $arm/root/usr/include" "$arm/python" setup.py -q build_ext --inplace
# The other folders need llvmlite, or start Arm programs, which QEMU does not follow.
folders=$(echo tests/{arrays,graph,interop,launch,memory,order,transfer})
"$arm/python" -m pytest -n auto --timeout=1200 -o testpaths="$folders" "$@"
