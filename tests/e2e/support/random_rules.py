"""Prints seeded random recurrence rules, with what python3-dateutil makes of them, as JSON.

Usage: random_rules.py SEED COUNT START END
"""

import json
import random
import sys
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
ZONES = ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago"]
STAMP = "%Y%m%dT%H%M%S"


def some(rng, values, most=3):
    return ",".join(map(str, rng.sample(list(values), rng.randint(1, most))))


def random_parts(rng):
    weekdays = f"BYDAY={some(rng, DAYS, 4)}"
    months = f"BYMONTH={some(rng, range(1, 13), 4)}"
    days = f"BYMONTHDAY={some(rng, [1, 8, 15, 28, 29, 30, 31, -1, -2])}"
    nth = f"BYDAY={rng.choice([1, 2, 4, 5, -1, -2])}{rng.choice(DAYS)}"
    hours = f"BYHOUR={some(rng, range(24))}"
    places = f"BYSETPOS={some(rng, [1, 2, -1, -2], 2)};BYDAY=MO,TH,{rng.choice(['SA', 'SU'])}"
    weeks = f"BYWEEKNO={some(rng, [2, 13, 20, 43, 44, -2])};{weekdays}"
    year_days = f"BYYEARDAY={some(rng, [1, 60, 88, 300, -1, -100])}"
    choices = {
        "HOURLY": [weekdays, f"BYHOUR=1,2,3,4;{months}"],
        "DAILY": ["", "", weekdays, months, days, hours],
        "WEEKLY": ["", weekdays, weekdays, places, f"{weekdays};{months}", hours],
        "MONTHLY": ["", days, nth, places, f"{places};{hours}", "BYDAY=FR;BYMONTHDAY=13"],
        "YEARLY": ["", months, days, nth, f"{nth};{months}", weeks, year_days, places],
    }
    frequency = rng.choices(list(choices), [1, 4, 8, 8, 6])[0]
    interval = rng.choice([29, 47] if frequency == "HOURLY" else [1, 1, 2, 3, 5])
    if frequency == "DAILY":
        interval += 3
    parts = [f"FREQ={frequency}", f"INTERVAL={interval}", rng.choice(choices[frequency])]
    return [part for part in parts if part]


def random_case(rng, start, end):
    zone = ZoneInfo(rng.choice(ZONES))
    seed = start.replace(tzinfo=zone) + timedelta(days=rng.randint(-900, 90))
    seed = seed.replace(hour=rng.choice([0, 1, 2, 2, 3, 9, 23]), minute=rng.choice([0, 15, 30]))
    # dateutil begins the first week at the seed, so the seed is on the week's first day.
    parts = random_parts(rng) + [f"WKST={DAYS[seed.weekday()]}"]
    until = start + timedelta(hours=rng.randint(2000, 9000))
    parts += rng.choice([[], [], [f"COUNT={rng.randint(1, 150)}"], [f"UNTIL={until:{STAMP}}Z"]])
    rule = ";".join(parts)
    times = rrulestr(rule, dtstart=seed).between(seed, end + timedelta(days=1), inc=True)
    if not times:
        return random_case(rng, start, end)
    left_out = rng.choice(times).astimezone(timezone.utc)
    starts = {time.astimezone(timezone.utc) for time in times} - {left_out}
    return {
        "lines": [
            f"DTSTART;TZID={zone.key}:{times[0]:{STAMP}}",
            f"RRULE:{rule}",
            f"EXDATE:{left_out:{STAMP}}Z",
        ],
        "starts": sorted(int(time.timestamp()) for time in starts if start <= time < end),
    }


def main():
    rng = random.Random(int(sys.argv[1]))
    start, end = (datetime.fromisoformat(text) for text in sys.argv[3:5])
    json.dump([random_case(rng, start, end) for _ in range(int(sys.argv[2]))], sys.stdout)


main()
