"""The expressions and conditions of a workflow file."""

import json
import re
from functools import reduce

_WORD = re.compile(r"'[^']*'|&&|\|\||\b[a-z]+(?:\.[\w-]+)+")


def evaluate(expression, context):
    def lookup(path):
        return reduce(lambda found, key: (found or {}).get(key), path.split("."), context) or ""

    def translated(match):
        word = match[0]
        return word if word[0] == "'" else {"&&": "and", "||": "or"}.get(word, f"lookup({word!r})")

    functions = {"always": lambda: True, "fromJSON": json.loads, "toJSON": json.dumps}
    functions |= {"contains": lambda text, part: part in text.lower(), "lookup": lookup}
    return eval(_WORD.sub(translated, expression), functions)


def expanded(value, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda m: str(evaluate(m[1].strip(), context)), str(value))


def is_due(job_or_step, context, all_is_well):
    condition = job_or_step.get("if", "True")
    return (all_is_well or "always()" in condition) and evaluate(condition, context)
