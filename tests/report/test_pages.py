from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from sandcert.report.files import Publisher
from sandcert.report.terminal import print_report
from support.browser import chromium
from support.reports import launch_results, report, result

MARKUP = "<img src=x onerror=\"document.title='owned'\"></code></pre><script>document.title='owned'</script>"
HOSTILE = f"{MARKUP} \x1b[2J\x1b]0;owned\x07 \u202e [bold]x[/bold] [a](http://x.invalid) @all | `b` \x00"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    context = browser.new_context(offline=True)

    def open_report(made):
        Publisher(tmp_path).write(made)
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    context.close()


@pytest.mark.parametrize(("status", "word"), [("pass", "Passed"), ("fail", "Failed"), ("not_tested", "Incomplete")])
def test_a_report_opens_with_its_verdict_and_can_be_filtered_and_expanded(visit, status, word):
    page = visit(report(*launch_results(), result("EXEC-007", status), result("EXEC-008", "not_applicable")))
    expect(page.locator(".verdict strong")).to_have_text(word)
    assert page.locator("h2").all_inner_texts()[:3] == ["Launch checklist", "Failures", "Not tested, and why"]
    shown = page.locator(".requirement:visible")
    expect(shown).to_have_count(10)

    page.get_by_label("Status").select_option(status)
    expect(shown).to_have_count(9 if status == "pass" else 1)
    page.get_by_label("Find").fill("exec-007")
    expect(shown).to_have_count(1)

    expect(shown.get_by_text("create() -> <box-1>")).to_be_hidden()
    shown.locator("summary").click()
    for part in ("Scenario: Exit codes come back", "(control, held)", "create() -> <box-1>"):
        expect(shown.get_by_text(part)).to_be_visible()


def test_a_failure_links_to_its_requirement_even_past_a_filter(visit):
    page = visit(report(result(), result("EXEC-007", "fail")))
    page.get_by_label("Status").select_option("pass")
    page.locator(".finding a").click()
    expect(page.locator("#EXEC-007 pre")).to_be_visible()


def test_a_phone_needs_no_sideways_scrolling(visit):
    page = visit(report(result(status="fail", observed="x" * 500), name="wrap:" + "y" * 200))
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator(".requirement summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def hostile_report():
    return report(result(status="fail", observed=HOSTILE), name=HOSTILE).cleaned([])


def test_a_targets_markup_stays_text_in_the_page(visit):
    page = visit(hostile_report())
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 1
    assert page.title().startswith("sandcert")
    expect(page.locator(".finding")).to_contain_text(MARKUP + r" \x1b[2J")


def test_a_targets_markup_stays_text_in_every_other_output(tmp_path, capsys):
    Publisher(tmp_path).write(hostile_report())
    print_report(hostile_report())
    printed = capsys.readouterr().out

    assert "[bold]x[/bold]" in printed
    for text in (printed, *(file.read_text() for file in tmp_path.iterdir())):
        assert not {"\x1b", "\x07", "\x00", "\u202e"} & set(text)
    assert MARKUP in "".join(ElementTree.parse(tmp_path / "junit.xml").getroot().itertext())
    assert "sandcert 1.0: exec" in "".join(ElementTree.parse(tmp_path / "badge.svg").getroot().itertext())
    summary = MarkdownIt().enable("table").render((tmp_path / "summary.md").read_text())
    assert "&lt;img src=x" in summary
    assert not any(markup in summary for markup in ("<img", "<script", "<a ", "<code", "@all"))
