"""The day on which an exception stops holding."""

from datetime import datetime, timedelta, timezone

import pytest


def today():
    return datetime.now(timezone.utc).date()


@pytest.mark.parametrize(("days_left", "status"), [(1, 0), (0, 0), (-1, 1)])
def test_an_exception_holds_on_its_date_and_not_a_day_longer(team, days_left, status):
    team.policy("a.json", "a", write=["/opt"])
    team.approve()
    day = None
    while day != today():  # again, if midnight has passed meanwhile
        day = today()
        expires = day + timedelta(days_left)
        team.write(
            "sharness-lint.toml",
            '[[guardrails]]\nforbid.write = ["/opt"]\n'
            '[[exceptions]]\npolicy = "a"\nrule = "forbidden-grant"\ngrant = "write /opt"\n'
            f'reason = "backup"\nexpires = {expires}\n',
        )
        result = team.lint("lock", "--check", env={"TZ": "UTC0"})
    assert result.status == status, result
    assert (f"expired on {expires}" in result.out) == bool(status)
