"""Choosing between the CPU and a GPU, without importing torch unless a GPU may be there."""

import os
from ctypes import CDLL
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec

from cloudhabit.errors import InputError, nearest, require

DEVICE_VARIABLE = "CLOUDHABIT_DEVICE"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def wanted_device(name: str | None = None) -> Device:
    """With no `name`, the environment's choice."""
    name = (name or os.environ.get(DEVICE_VARIABLE) or "auto").strip().lower()
    if name not in Device.__members__:
        raise InputError(f"There is no device '{name}'. {nearest(name, Device.__members__)}")
    return Device(name)


def use_cuda(device: Device) -> bool:
    if device is Device.cpu:
        return False
    driver = _has_driver()
    if driver and device is Device.cuda:
        require("torch", "gpu")
    usable = bool(driver and find_spec("torch") and import_module("torch").cuda.is_available())
    if device is Device.cuda and not usable:
        cause = "torch finds no GPU that it can use" if driver else "this machine has no NVIDIA driver"
        raise InputError(f"CUDA was asked for, but {cause}. Choose the device cpu or auto.")
    return usable


def _has_driver() -> bool:
    try:
        CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True
