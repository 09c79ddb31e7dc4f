"""Results as a table."""

from steadybench.report.output.terminal import Line, Screen


def print_table(header, rows):
    align = "<".ljust(len(header) - 1, ">")
    print(*Screen().table(header, map(Line, rows), align), "", sep="\n", flush=True)
