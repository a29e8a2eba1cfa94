"""Drops a folder's files from the page cache every 20 ms, until standard input closes.

It prints a line once the first pass is done.
"""

import contextlib
import os
import select
import sys


def drop(folder):
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError), open(os.path.join(parent, name)) as file:
                # The kernel keeps pages that are not written yet.
                os.fdatasync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


drop(sys.argv[1])
print(flush=True)
while not select.select([sys.stdin], [], [], 0.02)[0]:
    drop(sys.argv[1])
