"""Runs a firmware in its own network and process namespaces, and cleans up after it.

This is a script that needs only the standard library. Its one argument is a JSON object with
`control` (a Unix socket's descriptor), `sockets`, `command`, `folder` and `leftovers`. It sends
the sockets back over `control`, and then a line of text if the firmware ends. When `control`
closes, for whatever reason, it kills everything in the namespace and removes the files.
"""

import ctypes
import fcntl
import json
import os
import select
import shutil
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET = 0x10000000, 0x20000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None, use_errno=True)


def isolate() -> None:
    """Enter a network that has only loopback. Children get a new process namespace."""
    user, group = os.geteuid(), os.getegid()
    if _LIBC.unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET) == 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    elif _LIBC.unshare(CLONE_NEWPID | CLONE_NEWNET) != 0:  # root needs no user namespace
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def bound_socket(kind: int, port: int) -> socket.socket:
    """Return a socket on loopback, which stays in this namespace whichever process holds it."""
    bound = socket.socket(socket.AF_INET, kind)
    bound.bind(("127.0.0.1", port))
    if kind == socket.SOCK_STREAM:
        bound.listen(1)
    return bound


def run_as_init(control: socket.socket, command: list[str]) -> NoReturn:
    """Process 1 of the namespace. When it ends, the kernel kills all the others."""
    try:
        _LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        defaults = signal.SIGPIPE, signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        firmware = os.posix_spawn(command[0], command, os.environ, setsigdef=defaults)
        while (ended := os.wait())[0] != firmware:
            pass
        code = os.waitstatus_to_exitcode(ended[1])
        report = f"exited with status {code}" if code >= 0 else f"died: {signal.strsignal(-code)}"
        control.send(report.encode())
    except OSError as error:
        control.send(f"cannot be run: {error.strerror}".encode())
    finally:
        os._exit(0)


def supervise(control: socket.socket, job: dict[str, Any]) -> None:
    """Return once the owner has closed `control` and the firmware is gone."""
    try:
        isolate()
    except OSError as error:
        control.send(
            "cannot be isolated: it must run in its own network namespace, and this system "
            f"refuses one ({error.strerror}); allow unprivileged user namespaces".encode()
        )
        return
    sockets = [bound_socket(kind, port) for kind, port in job["sockets"]]
    socket.send_fds(control, [b"sockets"], [each.fileno() for each in sockets])
    for each in sockets:
        each.close()
    init = os.fork()
    if init == 0:
        run_as_init(control, job["command"])
    try:
        select.select([control], [], [])
    finally:
        os.kill(init, signal.SIGKILL)
        os.waitpid(init, 0)


def main() -> None:
    """Run the job given as the first argument, and then remove its files."""
    job = json.loads(sys.argv[1])
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    control = socket.socket(fileno=job["control"])
    control.set_inheritable(False)
    try:
        supervise(control, job)
    finally:
        shutil.rmtree(job["folder"], ignore_errors=True)
        for path in job["leftovers"]:
            with suppress(OSError):
                Path(path).unlink()


if __name__ == "__main__":
    main()
