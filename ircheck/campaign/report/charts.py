"""Line charts over a campaign's time, as coordinates for the template's SVG."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from ircheck.campaign.summary import Summary

WIDTH, HEIGHT = 400, 110
_WINDOWS = 40


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    points: str
    top: float
    seconds: float
    width: int = WIDTH
    height: int = HEIGHT


def throughput_chart(summary: Summary) -> Chart:
    samples = [(0.0, 0), *[(seconds, programs) for seconds, programs, _ in summary.timeline]]
    times = [seconds for seconds, _ in samples]
    windows = max(1, min(_WINDOWS, int(summary.seconds / 2)))
    ends = [samples[bisect.bisect_right(times, times[-1] * (at / windows)) - 1] for at in range(windows + 1)]
    steps = []
    for (start, before), (end, after) in itertools.pairwise(ends):
        if end > start:
            rate = (after - before) / (end - start)
            steps += [(start, rate), (end, rate)]
    return _chart("Programs per second", steps, summary.seconds)


def findings_chart(summary: Summary) -> Chart:
    steps = [(0.0, 0.0)]
    for count, seconds in enumerate(sorted(finding.seconds for finding in summary.findings)):
        steps += [(seconds, count), (seconds, count + 1)]
    steps.append((summary.seconds, len(summary.findings)))
    return _chart("Distinct findings", steps, summary.seconds)


def _chart(title: str, steps: Sequence[tuple[float, float]], seconds: float) -> Chart:
    top = max([1.0, *[value for _, value in steps]])
    points = [
        f"{WIDTH * time / (seconds or 1):.1f},{HEIGHT * (1 - value / top):.1f}" for time, value in steps
    ]
    return Chart(title, " ".join(points), top, seconds)
