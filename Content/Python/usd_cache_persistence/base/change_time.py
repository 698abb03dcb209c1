"""When a file last changed in any way. Unlike the modification time, an ordinary tool cannot put this back."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
    _KERNEL.CreateFileW.restype = wintypes.HANDLE
    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _BACKUP_SEMANTICS = 0x80, 7, 3, 0x02000000
    _SINCE_1601_NS = 11_644_473_600 * 10**9

    def changed_ns(path: str, status: os.stat_result) -> int:
        """Here `st_ctime` is the time of creation, so FILE_BASIC_INFO is asked."""
        opened = _KERNEL.CreateFileW(path, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _BACKUP_SEMANTICS, None)
        handle, times = wintypes.HANDLE(opened), (ctypes.c_int64 * 5)()
        if opened == wintypes.HANDLE(-1).value:
            return status.st_mtime_ns
        answered = _KERNEL.GetFileInformationByHandleEx(handle, 0, times, ctypes.sizeof(times))
        _KERNEL.CloseHandle(handle)
        # A FAT volume has no such time.
        return times[3] * 100 - _SINCE_1601_NS if answered and times[3] else status.st_mtime_ns

else:

    def changed_ns(path: str, status: os.stat_result) -> int:
        return status.st_ctime_ns
