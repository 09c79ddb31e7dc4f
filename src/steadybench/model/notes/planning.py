"""What planning says of a run, and why a benchmark is not launched."""

from steadybench.model.notes import Note


class Planning(Note):
    BACKEND_ABSENT = "{backend} is not measured: {why}"
    BACKEND_UNUSABLE = "{backend} is not usable: {why}"
    NO_COUNTERS = "CPU count cases are left out: {why}"
    SUITE_ABSENT = "{suite} is absent: {why}"
    CASE_ABSENT = "{case} is not built: no {program}"
    NOT_BUILT = "not built: no {program}"
    UNVERIFIED = "what serves the benchmarks is unverified: {why}"
    HELD_BACK = "held back until driver {wanted}; this one is {found}"
    MISSING_SHARDS = "missing shard {absent} of {count}"
    IN_NO_SHARD = "no shard measured it: the shards had different configs or histories"
    IN_TWO_SHARDS = (
        "shards {one} and {other} both measured {label}: they had different configs or histories"
    )
    JOB_LOST = "Slurm job {job} gave no results: {why}"
