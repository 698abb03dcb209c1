"""When a file last changed in any way. Unlike the modification time, an ordinary tool cannot put this back."""

import os
import sys

# A second write within one step of the file system's clock leaves a file's times as they were.
FINE_STEP_NS = 20_000_000
COARSE_STEP_NS = 2_000_000_000


def clock_step_ns(file_time_ns: int) -> int:
    """Return the step of the clock that a file time came from. FAT and some shares keep whole seconds only."""
    return FINE_STEP_NS if file_time_ns % 1_000_000_000 else COARSE_STEP_NS


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
    _KERNEL.CreateFileW.restype = wintypes.HANDLE
    _INVALID_HANDLE = wintypes.HANDLE(-1).value
    _READ_ATTRIBUTES = 0x80
    _SHARE_ALL = 7
    _OPEN_EXISTING = 3
    _BACKUP_SEMANTICS = 0x02000000
    _FILE_BASIC_INFO = 0
    # Windows counts in steps of 100 ns from the year 1601.
    _TICK_NS = 100
    _FROM_1601_TO_1970_NS = 11_644_473_600 * 10**9

    class _BasicInfo(ctypes.Structure):
        _fields_ = (
            ("creation_time", ctypes.c_int64),
            ("access_time", ctypes.c_int64),
            ("write_time", ctypes.c_int64),
            ("change_time", ctypes.c_int64),
            ("attributes", wintypes.DWORD),
        )

    def changed_ns(path: str, status: os.stat_result) -> int:
        """Return a file's change time. On Windows `st_ctime` is the time of creation, so the system is asked."""
        opened = _KERNEL.CreateFileW(path, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _BACKUP_SEMANTICS, None)
        if opened == _INVALID_HANDLE:
            return status.st_mtime_ns
        handle = wintypes.HANDLE(opened)
        info = _BasicInfo()
        answered = _KERNEL.GetFileInformationByHandleEx(
            handle, _FILE_BASIC_INFO, ctypes.byref(info), ctypes.sizeof(info)
        )
        _KERNEL.CloseHandle(handle)
        # A FAT volume has no change time.
        if not answered or not info.change_time:
            return status.st_mtime_ns
        return info.change_time * _TICK_NS - _FROM_1601_TO_1970_NS

else:

    def changed_ns(path: str, status: os.stat_result) -> int:
        """Return a file's change time."""
        return status.st_ctime_ns
