"""XML as benchmark programs write it: among log text."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers.expat import ErrorString

from steadybench.formats.limits import check_values
from steadybench.formats.reading import Output
from steadybench.model.errors import FormatError


def find_documents(output: Output, root: str) -> list[Element]:
    """The elements whose tag the regex `root` matches. What precedes them declares no entity."""
    text, opening = output.text, re.compile(rf"<({root})[\s>]")
    documents, end = [], 0
    check_values(text, output.source, "<=")
    while start := opening.search(text, end):
        closing = f"</{start[1]}>"
        found = text.find(closing, start.end())
        end = len(text) if found < 0 else found + len(closing)
        try:
            documents.append(fromstring(text[start.start() : end].encode(errors="replace")))
        except ParseError as error:
            line = text.count("\n", 0, start.start()) + error.position[0]
            problem = "it is cut off" if found < 0 else ErrorString(error.code)
            raise FormatError(f"{output.source}:{line}: not valid XML: {problem}") from None
    return documents
