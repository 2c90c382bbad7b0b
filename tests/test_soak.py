from benchmarks.soak import soak


def test_no_step_is_lost_or_doubled_through_link_cuts_and_kills():
    verdict = soak(steps=3000, faults=12)
    assert verdict.logged == 3000 and verdict.doubled == 0 and len(verdict.faults) == 3
    assert verdict.unlogged <= verdict.faults["server"]
    assert 0 < verdict.longest_command_s <= 0.25
