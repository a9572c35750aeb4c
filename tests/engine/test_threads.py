import gc
import os
import threading
import weakref

from sandcert.engine.threads import in_background
from support.waiting import soon


def test_calls_that_hang_hold_up_no_other():
    in_background(int).result()
    released = threading.Event()
    hanging = [in_background(released.wait) for _ in range(50)]
    assert in_background(lambda: "answered").result(20) == "answered"
    released.set()
    assert all(each.result(20) for each in hanging)


def test_an_idle_thread_keeps_no_result_alive():
    result = weakref.ref(in_background(threading.Event).result())
    assert soon(lambda: gc.collect() >= 0 and result() is None)


def test_a_forked_process_does_not_wait_for_its_parents_threads():
    for each in [in_background(int) for _ in range(20)]:
        each.result()
    if not (child := os.fork()):
        try:
            os._exit(in_background(lambda: 7).result(20))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
