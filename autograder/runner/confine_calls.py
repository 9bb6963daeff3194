"""Which system calls confined code may make. Anything that is not listed here fails."""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Iterator

import pyseccomp
from pyseccomp import EQ, MASKED_EQ, Arg

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents64
    readlink readlinkat getcwd chdir fchdir rename renameat renameat2 rmdir unlink unlinkat
    link linkat symlink symlinkat mknod mknodat ftruncate fsync fdatasync flock sendfile fadvise64
    brk munmap mremap mprotect madvise membarrier futex set_robust_list set_tid_address rseq
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom shutdown getsockname getpeername getsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait sigaltstack
    alarm setitimer getitimer pause restart_syscall nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
    getpid gettid getppid getuid geteuid getgid getegid getgroups getpgrp getcpu
    sched_yield sched_getaffinity wait4 exit exit_group
"""
_REFUSED = "socket connect bind execve execveat fork vfork"  # for a plainer error than ENOSYS

_CLONE_THREAD = 0x10000
_SOCKET_TYPE = 0xF
_OWN_PID = 0x7A5C3E1D  # stands for the child's id in the compiled filter
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2
_INSTRUCTION_BYTES = 8


class CallFilter:
    """Compiled once: compiling takes longer than grading a submission does."""

    def __init__(self, landlock_abi: int, libc: ctypes.CDLL) -> None:
        self._libc = libc
        # ENOSYS makes the C library fall back to an older call, as from clone3 to clone.
        calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))
        rules = [
            *((pyseccomp.ALLOW, name, ()) for name in _ALLOWED.split()),
            *((pyseccomp.ALLOW, name, tests) for name, *tests in _conditional(landlock_abi)),
            *((pyseccomp.ERRNO(errno.EPERM), name, ()) for name in _REFUSED.split()),
        ]
        for action, name, tests in rules:
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:
                calls.add_rule(action, name, *tests)
        with tempfile.TemporaryFile() as file:
            calls.export_bpf(file)
            file.seek(0)
            self._program = file.read()

    def enforce(self) -> None:
        program = self._program.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
        address = ctypes.cast(ctypes.c_char_p(program), ctypes.c_void_p).value
        described = struct.pack("HP", len(program) // _INSTRUCTION_BYTES, address)
        if self._libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), described):
            raise OSError(ctypes.get_errno(), "the system call filter could not be loaded")


def _conditional(landlock_abi: int) -> Iterator[tuple[str, *tuple[Arg, ...]]]:
    """Calls that are allowed with some arguments only."""
    yield "clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)
    yield "kill", Arg(0, EQ, _OWN_PID)
    yield "tgkill", Arg(0, EQ, _OWN_PID)
    yield "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0)  # reading its own limits
    yield "mmap", Arg(3, MASKED_EQ, mmap.MAP_SHARED, 0)  # shared memory escapes the data cap
    # asyncio needs a pair of sockets. A datagram pair could send to other addresses.
    yield "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, _SOCKET_TYPE, 1)
    # Its folders stay open to their owner, who has to measure and remove them.
    yield "mkdir", Arg(1, MASKED_EQ, 0o700, 0o700)
    yield "mkdirat", Arg(2, MASKED_EQ, 0o700, 0o700)
    yield "umask", Arg(0, MASKED_EQ, 0o700, 0)
    for name in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL", "SETLK", "SETLKW"):
        yield "fcntl", Arg(1, EQ, getattr(fcntl, f"F_{name}"))  # not F_SETOWN: it aims signals
    for name in ("FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX", "TCGETS", "TIOCGWINSZ"):
        yield "ioctl", Arg(1, EQ, getattr(termios, name))
    # Before its third version, Landlock does not see truncation without a write.
    for name, flags in (("open", 1), ("openat", 2)):
        yield name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0)
        yield name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_WRONLY)
        yield name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_RDWR)
    if landlock_abi >= 3:
        yield ("truncate",)
