import ctypes
import mmap

import pytest
from probing import library

from steadybench.probe.cases.case import TapeCase, Work
from steadybench.probe.device import Backend
from steadybench.probe.errors import CallError, UnsupportedError
from steadybench.probe.native import Library, Slot, words
from steadybench.probe.serve import TapeServer
from steadybench.probe.tape import Player, Tape, Team, now

PAGE_FAULTS = (1, 2)  # a software event, which stands in where no instructions can be counted
SOURCE = """
#include <pthread.h>
typedef unsigned long w;
int store(w *out, w a, w b, w c, w d, w e, w f, w g, w h, w i, w j, w k, w l, w m, w n, w o, w p,
          w q) {
    w all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q};
    for (int at = 0; at < 17; at++) out[at] = all[at];
    return 0;
}
int note(w *log, w digit) { *log = *log * 10 + digit; return 0; }
w same(w value) { return value; }
int my_thread(w *out) { *out = pthread_self(); return 0; }
"""


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    path = library(tmp_path_factory.mktemp("tape") / "libcalls.so", SOURCE)
    return Library(path, lambda status: f"status {status}")


def serve(work, unit="us", iterations=3, **options):
    case = TapeCase("case", lambda _: work, "group", "timed", (), unit=unit)
    return TapeServer(Backend(), **options).answer(case, iterations)


def test_arguments_arrive_whole_in_registers_and_on_the_stack(lib):
    out, values = words(*[0] * 17), [2**64 - 1 - i for i in range(17)]
    now(lib.store(out, *(Slot(v) if i % 2 == 0 else v for i, v in enumerate(values))))
    assert list(out) == values


def test_too_many_arguments_are_refused(lib):
    with pytest.raises(ValueError, match="over 18 arguments"):
        now(lib.store(*[0] * 19))


def test_a_slot_is_read_when_the_call_is_made(lib):
    slot, log = Slot(1), Slot()
    now(lib.note(log.cell, slot), lib.same.into(slot, 7), lib.note(log.cell, slot))
    assert log.value == 17


def test_parts_play_in_order(lib):
    log = Slot()
    before, timed, after = ([lib.note(log.cell, digit)] for digit in (1, 2, 3))
    stamps = Player(Tape(timed, after, before, repeat=2)).play(2)
    assert log.value == 1223_1223
    assert list(stamps) == sorted(stamps)


def test_a_failed_call_is_named_and_ends_the_tape(lib):
    log = Slot()
    tape = Tape([lib.note(log.cell, 1)], after=[lib.same(2**32 - 5), lib.note(log.cell, 2)])
    with pytest.raises(CallError, match="same failed: status -5"):
        Player(tape).play(3)
    assert log.value == 1


def test_only_32_bits_are_a_status_and_only_null_is_no_handle(lib):
    now(lib.same(1 << 32), lib.same.into(Slot(), 1 << 32), lib.same.unchecked(5))
    with pytest.raises(CallError):
        now(lib.same.into(Slot(), 0))


def test_a_function_that_the_library_lacks_is_a_missing_feature(lib):
    with pytest.raises(UnsupportedError, match="clNovelty"):
        lib.clNovelty()


def test_each_tape_of_a_team_keeps_its_own_thread(lib):
    seen = [Slot() for _ in range(4)]
    team = Team([Tape([lib.my_thread(slot.cell)]) for slot in seen])
    team.play(1)
    first = [slot.value for slot in seen]
    team.play(2)
    assert [slot.value for slot in seen] == first
    assert len(set(first)) == 4


def test_one_threads_failure_does_not_hang_the_others(lib):
    with pytest.raises(CallError, match="status 3"):
        Team([Tape([lib.same(0)]), Tape([lib.same(3)])]).play(5)


def test_a_team_takes_as_long_as_its_slowest_thread(lib):
    work = Work([Tape([lib.same(0)]), Tape([Library(None).usleep(3000)])])
    assert serve(work)["value"] >= 3000


def test_units():
    tape = Tape([Library(None).usleep(2000)])
    assert 2000 <= serve(Work([tape]))["mean"] < 2000_000
    assert 2000 <= serve(Work([tape], amount=1000), "ns")["value"] < 2000_000
    assert 0.001 < serve(Work([tape], amount=2_000_000), "GB/s")["value"] <= 1


def test_a_counter_sees_the_timed_calls_and_no_others():
    libc, size = Library(None), 8 * mmap.PAGESIZE
    memory = mmap.mmap(-1, 3 * size, flags=mmap.MAP_PRIVATE)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    before, timed, after = ([libc.memset.unchecked(start + i * size, 1, size)] for i in range(3))
    tape = Tape(timed, [*after, libc.madvise(start, 3 * size, mmap.MADV_DONTNEED)], before)
    answer = serve(Work([tape]), "instr", event=PAGE_FAULTS)
    if "skip" in answer:
        pytest.skip(answer["skip"])
    assert answer["value"] == 8


def test_without_counters_a_counted_case_is_skipped_by_name(lib):
    answer = serve(Work([Tape([lib.same(0)])]), "instr", event=(2**31 - 1, 0))
    assert "hardware counters" in answer["skip"]


def test_a_case_is_set_up_once_and_released_when_another_begins(lib):
    log = Slot()

    def case(digit):
        def set_up(backend):
            now(lib.note(log.cell, digit))
            backend.at_end(lib.note(log.cell, 0))
            return Work([Tape([Library(None).usleep(1)])])

        return TapeCase(str(digit), set_up, "group", "timed", ())

    server, first, second = TapeServer(Backend()), case(1), case(2)
    for each in (first, first, second, first):
        server.answer(each, 1)
    assert log.value == 10201
