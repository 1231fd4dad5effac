"""Whatever a file holds, loading ends in a sound model or in one of our own errors."""

import copy
import json
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import random_model

from nomokit.errors import NomokitError
from nomokit.model.file import model_data, model_json, parse_model
from nomokit.published.catalogue import published_files, template_summaries, template_text

TEXTS = [template_text(name) for name in (*template_summaries(), *published_files())]
TERMS = ["rcs(age, 3) * sex", "cut(bmi, [25])", "poly(year, 2)", "log(volume / cores)"]
DOCUMENTS = [tomllib.loads(text) for text in TEXTS] + [
    model_data(random_model(0, kind, TERMS, rows=40)[0]) for kind in ("binary", "survival")
]
NAMES = "age psa sex stage male T2 values points per_unit risk survival centre levels ratio type"
SHAPES = "log(age) age:sex sex:stage age:age cut(age,[50]) I(age/psa) factor(stage)"
WORDS = st.sampled_from(NAMES.split() + SHAPES.split())
NUMBERS = st.sampled_from([0, 1, -1, 0.5, 1e-320, 1e99, 1e308, 10**400]) | st.floats()
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | WORDS | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=400)


def loads_or_explains(text):
    try:
        model = parse_model(text)
    except NomokitError as error:
        message = str(error)
    else:
        return parse_model(model_json(model)) == model
    return message.startswith("The model") and message.endswith(".")


def places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 4)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@SEEDED
@given(st.data())
def test_a_real_file_with_keys_changed(data):
    document = copy.deepcopy(DOCUMENTS[data.draw(st.integers(0, len(DOCUMENTS) - 1))])
    for _ in range(data.draw(st.integers(1, 2))):
        found = list(places(document))
        node, key = found[data.draw(st.integers(0, len(found) - 1))]
        change = data.draw(st.sampled_from(["number", "value", "remove", "rename"]))
        if change == "remove":
            del node[key]
        elif change == "rename" and isinstance(node, dict):
            node[data.draw(WORDS)] = node.pop(key)
        else:
            node[key] = data.draw(NUMBERS if change == "number" else VALUES)
    assert loads_or_explains(json.dumps(document))


@SEEDED
@given(st.sampled_from(TEXTS), st.floats(0, 1), st.integers(0, 12), st.text(max_size=3))
def test_a_typed_file_with_a_slip_of_the_keyboard(text, where, dropped, added):
    at = int(where * len(text))
    assert loads_or_explains(text[:at] + added + text[at + dropped :])
