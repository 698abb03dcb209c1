"""Expected failures. Each message names the thing, the cause and the next step."""


class UcpError(Exception):
    """A command failed, for a reason that its message gives. `ucp` then ends with `exit_code`."""

    exit_code = 1


class UsageError(UcpError):
    """A wrong argument, or a mistake in a configuration file."""

    exit_code = 2


class EngineError(UcpError):
    """The engine, or a plugin of it that the command needs, could not be run."""

    exit_code = 3


class EditorNeededError(EngineError):
    """The project's files cannot answer a command. The terminal then asks an editor, and reports the `cause`."""

    def __init__(self, cause: str = "") -> None:
        remedy = "This needs the Unreal Editor. Outside it, call fake_unreal.install(), or use `ucp`."
        super().__init__(f"{cause} {remedy}".lstrip())
        self.cause = cause


class RefusedError(UcpError):
    """Going on could lose work, so nothing was changed."""


class UnsupportedError(UcpError):
    """This cache class or engine version cannot do that."""


class DamagedError(UcpError):
    """A stored file or a payload cannot be read."""


class NewerFormatError(UcpError):
    """A stored file comes from a later release."""


class CancelledError(UcpError):
    """The user stopped the work."""
