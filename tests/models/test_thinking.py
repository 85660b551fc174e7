from hypothesis import given
from hypothesis import strategies as st

from massgen_core.models.thinking import ThinkingFilter

REPLIES = {
    "<think>hm, <b></think>Oslo <think> stays": ("Oslo <think> stays", "hm, <b>"),
    "<table> is HTML": ("<table> is HTML", ""),
    "<think>never closed": ("", "never closed"),
    "<th": ("<th", ""),
}


@given(st.sampled_from(list(REPLIES)), st.lists(st.integers(0, 40)))
def test_the_split_does_not_depend_on_where_the_stream_is_cut(reply, cuts):
    edges = [0, *sorted(cuts), len(reply)]
    stream = ThinkingFilter()
    parts = [stream.feed(reply[edges[i] : edges[i + 1]]) for i in range(len(edges) - 1)] + [stream.finish()]
    assert tuple("".join(side) for side in zip(*parts, strict=True)) == REPLIES[reply]
