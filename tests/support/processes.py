"""Looking at processes, any of which may end meanwhile or be another test's zombie."""

import contextlib

import psutil


def those(processes, condition):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] if condition(process) else []
    return found


def with_argument(word, processes):
    return those(processes, lambda each: word in each.cmdline())


def running(processes):
    return those(processes, lambda each: each.is_running() and each.status() != psutil.STATUS_ZOMBIE)
