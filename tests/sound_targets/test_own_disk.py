"""The suite fills a disk only where that cannot be a host's."""

import pytest

from sandcert.steps.isolation.storage import own_disk_bytes

MIB = 1 << 20


def df(size, used, place, whole=True):
    heading = "Filesystem 1024-blocks Used Available Capacity Mounted on"
    return f"{heading}\ndisk {size >> 10} {used >> 10} {(size - used) >> 10} 1% {place}\n" + "whole" * whole


def test_an_empty_small_root_and_a_declared_quota_are_the_sandboxs_own():
    assert own_disk_bytes(df(512 * MIB, 4096, "/"), declared=0) == 512 * MIB
    assert own_disk_bytes(df(256 * MIB, 90 * MIB, "/my work"), declared=256 * MIB) == 256 * MIB


@pytest.mark.parametrize(
    ("report", "declared"),
    [
        pytest.param(df(512 * MIB, 90 * MIB, "/"), 0, id="a small host's root"),
        pytest.param(df(512 * MIB, 0, "/tmp"), 0, id="a host's empty scratch disk"),
        pytest.param(df(512 * MIB, 0, "/", whole=False), 0, id="a folder of that disk as the root"),
        pytest.param(df(900 * MIB, 0, "/work"), 64 * MIB, id="a disk larger than the declared limit"),
        pytest.param(df(800 * MIB, 500 * MIB, "/run/user/0"), 10240 * MIB, id="a disk far under the declared limit"),
        pytest.param(df(1000 * MIB, 0, "/"), 0, id="half the memory of a small host"),
        pytest.param(df(8192 * MIB, 0, "/"), 8192 * MIB, id="a large disk"),
        pytest.param("whole", 64 * MIB, id="no answer from df"),
    ],
)
def test_no_other_disk_is_filled(report, declared):
    assert own_disk_bytes(report, declared) is None
