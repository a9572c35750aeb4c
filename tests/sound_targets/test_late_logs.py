"""A platform may answer a call first, and show its record a moment later."""

import time
from datetime import timedelta

from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import of_profile, pick
from sandcert.settings import Settings
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.governance.decisions import Decisions, DecisionUploads
from support.needs import need_sandbox

LAG = 0.4


def with_late_logs(platform):
    stored_at = {}

    class Uploads(DecisionUploads):
        def row(self, sandbox, each):
            stored_at.setdefault((sandbox.id, each.event_id), time.monotonic())
            return super().row(sandbox, each)

    class LateDecisions(Decisions):
        def search(self, *arguments, **options):
            indexed = time.monotonic() - LAG
            page = super().search(*arguments, **options)
            shown = [each for each in page.decisions if stored_at[each.sandbox_id, each.event_id] <= indexed]
            return page.model_copy(update={"decisions": shown})

    class LateEvents(AuditLog):
        def events(self, *arguments, **options):
            indexed = self.site.clock.now() - timedelta(seconds=LAG)
            page = super().events(*arguments, **options)
            return page.model_copy(update={"events": [each for each in page.events if each.at <= indexed]})

    return platform.replace(Uploads).replace(LateDecisions).replace(LateEvents)


def test_audit_streams_that_are_indexed_late_pass():
    need_sandbox()
    requirements = pick(of_profile("governance"), ["AUDIT", "DECISION", "TRAIL"])
    with Bench(Settings(reference=True), with_late_logs) as bench:
        bench.start(requirements)
        results = [bench.result(each) for each in requirements]
    assert {each.id: each.reason for each in results if each.status != "pass"} == {}
