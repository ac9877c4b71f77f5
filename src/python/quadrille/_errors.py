class Error(Exception):
    """The base of the package's own exceptions."""


class ArgumentError(Error, ValueError):
    """A bad shape, index, number or file. The message names the argument."""


class UnsupportedError(Error, NotImplementedError):
    """A valid request for something that Quadrille lacks."""


class DeviceError(Error, RuntimeError):
    """A device is missing, full or broken."""


class NumericalError(Error, ArithmeticError):
    """Atoms overlap, or the system has blown up."""


class OutputError(Error, OSError):
    """A file can't be written."""
