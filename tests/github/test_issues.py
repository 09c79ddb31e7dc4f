from datetime import timedelta

from builders import START
from msgspec.structs import replace
from report_scenes import history_changes

from steadybench.github.issues import filed_in, is_filed, open_regressions, record_of, worth_filing
from steadybench.model.change import Changes

DATES = [START + timedelta(days=day) for day in range(60)]
EVENT, ACCEPTED = history_changes().events


def moved(days, changes=EVENT.changes):
    after = replace(EVENT.after, date=EVENT.after.date + timedelta(days=days))
    return replace(EVENT, id="other", after=after, changes=changes)


def test_an_event_is_known_again_after_its_place_has_moved_a_little():
    filed = filed_in([f"{record_of(moved(0, EVENT.changes[:2])).marker}\ntext", "another issue"])
    assert is_filed(moved(0, EVENT.changes[2:]), filed, DATES)
    assert is_filed(moved(-2), filed, DATES)
    assert not is_filed(moved(3), filed, DATES)
    assert not is_filed(moved(1, EVENT.changes[2:]), filed, DATES)
    assert not is_filed(replace(EVENT, name="elsewhere"), filed, DATES)


def test_accepted_changes_and_improvements_are_not_filed():
    assert open_regressions(EVENT) == EVENT
    assert open_regressions(ACCEPTED) is None


def test_suspects_and_small_steps_within_a_creep_are_not_filed():
    def event(**fields):
        return replace(EVENT, changes=(replace(EVENT.changes[0], **fields),))

    creep, sharp = event(kind="creep", change=0.05), event(change=0.5)
    events = (creep, sharp, event(change=0.03), event(change=0.9, unconfirmed=True))
    assert worth_filing(Changes(events=events)) == [creep, sharp]
