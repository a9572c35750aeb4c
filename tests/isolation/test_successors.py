"""The sandboxes that are made in the place of expired ones."""

import threading

from sandcert.contract.errors import Unavailable
from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import catalogue
from sandcert.fixtures.faults.lifecycle.base import Box, Service
from sandcert.fixtures.faults.lifecycle.lifetimes import ExpiredUnwiped
from sandcert.settings import Settings
from support.needs import need_sandbox

QUOTA = 4


def status_on(alter):
    need_sandbox()
    [requirement] = [each for each in catalogue(["lifecycle"]) if each.id == "EXPIRY-013"]
    with Bench(Settings(reference=True, max_sandboxes=QUOTA), alter) as bench:
        return bench.result(requirement).status


class Counted(Box):
    def destroy(self):
        self.sound.destroy()
        self.provider.held.discard(self.id)


class KeepsStoppedOnes(Service):
    """Sound: an expired sandbox counts against the quota until it is destroyed."""

    def __init__(self, sound):
        super().__init__(sound, Counted)
        self.held, self.lock = set(), threading.Lock()

    def create(self, **options):
        with self.lock:
            if len(self.held) >= QUOTA:
                raise Unavailable("the quota is used up")
            self.held.add((box := super().create(**options)).id)
        return box


class WipedByAnyDestroy(ExpiredUnwiped):
    def destroy(self):
        self.files = b""
        self.sound.destroy()


def test_they_fit_a_quota_that_counts_expired_sandboxes():
    assert status_on(KeepsStoppedOnes) == "pass"


def test_an_unwiped_one_is_found_though_destroying_it_would_have_wiped_it():
    assert status_on(lambda sound: Service(sound, WipedByAnyDestroy)) == "fail"
