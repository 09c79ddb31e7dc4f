"""Notes on traces and counts."""

from steadybench.model.notes.kind import NoteKind


class Tracing(NoteKind):
    """Why a launch gave no trace."""

    NOT_BUILT = "steadybench was installed without a C compiler, and so without its tracing library"
    NO_CUPTI = "no CUPTI fits this driver; install steadybench with its extra `cuda`"
    REFUSED = "CUPTI refused to trace ({detail})"
    OTHER_TOOL = "another tool is injected by CUDA_INJECTION64_PATH"
    DISPLACED = "the program profiles itself, and CUPTI serves one client at a time"
    OPENCL = "it uses the GPU through OpenCL, which CUPTI does not trace"
    LOST = "records were lost: {how}"
    NO_CUDA = "it did not start CUDA"
    UNREACHED = "it used the GPU untraced: not through CUDA, or with its variables cleared"
    FAILED = "under tracing: {reason}"


class Explaining(NoteKind):
    NO_TRACE = "no kernels or copies can be named: {reason}"
    NO_CALLS = "its calls could not be counted: {reason}"
    IDLE = "the GPU was idle for most of this time; --metric device_time judges its work alone"
    WHOLE_PROGRAM = "its causes are those of the whole program, which gives other results too"
    COUNTED_UNALIKE = (
        "only some of its launches can count their timed calls alone: another was compiled with an "
        "older steadybench.h, or starts processes"
    )
    TRY_COUNTING = "--count valgrind compares instructions, which noise does not move"
    TRY_DEVICE_TIME = "--metric device_time compares the GPU's own time, which is far steadier"
