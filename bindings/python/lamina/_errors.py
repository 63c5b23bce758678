"""The exceptions that stand for lamina's errors."""

import builtins


class Error(Exception):
    """The base of every failure. The message names the bad value and the remedy."""


class ArgumentError(Error, ValueError):
    """Data or an option that does not fit the call: a wrong shape, an unknown name, an index out of range."""


class ModelError(Error):
    """A model that is malformed, or that uses something lamina does not run."""


class DeviceError(Error):
    """No suitable device, or a failed OpenCL call."""


class BuildError(DeviceError):
    """The device's compiler refused a kernel. The message ends with the build log."""


class MemoryError(DeviceError, builtins.MemoryError):
    """The device has too little memory for the request."""


class DivergenceError(Error):
    """The loss or a weight stopped being finite. The Trainer is back at the last good weights."""
