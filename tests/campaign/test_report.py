import dataclasses
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from support import wrong
from support.campaigns import campaign

from ircheck.campaign.report import save_page
from ircheck.campaign.report.page import render_page
from ircheck.passes import Pass

HOSTILE = """<script>document.title="x"</script><img src='x'>"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.classes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.classes.add(dict(attrs).get("class"))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    summary = campaign(folder, Pass(HOSTILE, wrong.swap_subtract)).run()
    example = summary.findings[0].example
    example.program += f"// {HOSTILE}\n"
    example.inputs.append(HOSTILE)
    return summary.findings[0], save_page(folder, summary)


def assert_complete_and_inert(page, finding):
    assert not {"script", "img", "link"} & page.tags
    assert {"removed", "added"} <= page.classes
    assert "polyline" in page.tags
    example = finding.example
    for text in (finding.signature, finding.command, example.program, example.message, *example.inputs):
        assert text in page.text


def test_the_page_shows_the_finding_and_users_text_stays_text(report):
    finding, path = report
    assert_complete_and_inert(Page(path.read_text(encoding="utf-8")), finding)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_real_browser_reads_it_the_same_way(report, tmp_path):
    finding, path = report
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    line = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", *offline, "--dump-dom"]
    dom = subprocess.run([*line, path.as_uri()], capture_output=True, text=True, check=True).stdout
    assert_complete_and_inert(Page(dom), finding)
    assert "<title>ircheck: 1 finding</title>" in dom


def test_many_findings_start_folded_with_the_unreported_one_first(tmp_path):
    summary = campaign(tmp_path, Pass("swap", wrong.swap_subtract)).run()
    finding = summary.findings[0]
    summary.findings[:] = [dataclasses.replace(finding, ingredients=["old"], reported_as="a-bug")] * 3
    assert '<details class="finding" open>' in render_page(summary)
    summary.findings.append(finding)
    page = render_page(summary)
    assert '<details class="finding" open>' not in page
    assert page.index(finding.signature) < page.index("(old)")
