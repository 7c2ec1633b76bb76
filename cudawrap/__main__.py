"""`python -m cudawrap`: the devices, and which libraries were found where."""

import argparse
from importlib.metadata import version

import cudawrap as cw
from cudawrap import _core
from cudawrap._compiler.child import libraries


def describe_driver() -> tuple[str, str]:
    try:
        cw.init()
    except cw.Error as error:
        return "driver", f"unusable: {error}"
    major, rest = divmod(cw.driver_version(), 1000)
    return "driver", f"CUDA {major}.{rest // 10}, {_core._driver_path()}"


def describe_device(device: cw.Device) -> tuple[str, str]:
    found = device.properties
    major, minor = found.compute_capability
    return f"device {device.ordinal}", (
        f"{found.name}, compute capability {major}.{minor}, "
        f"{found.total_memory / 2**30:.1f} GiB, {found.multiprocessor_count} multiprocessors"
    )


def main() -> None:
    argparse.ArgumentParser(
        prog="python -m cudawrap", description="Show the GPUs, the driver and the compilers."
    ).parse_args()
    rows = [("cudawrap", version("cudawrap")), describe_driver()]
    rows += map(describe_device, cw.devices()) if cw.is_available() else [("devices", "none")]
    rows += libraries.report()
    for name, text in rows:
        print(f"{name:<10} {text}")


if __name__ == "__main__":
    main()
