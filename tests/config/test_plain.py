import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from lookout import bundled
from lookout.config.plain import read_plain

HEADINGS = ["[[watch]]", "[[watch]]", "[watch]", "[gate]", "[[gate]]", "[watch.a]", " [[watch]] # b", "[a]\r"]
VALUES = [
    *('"x"', '""', '"a # b"', '"a\\"b"', '"é\x85\u2028"', '"\t"', '"\x7f"', "'\\d'", '"x" # c', '"x"\r'),
    *("1", "true", "True", "08:00:00", "[]", '["a", 1]', "{ a = 1 }", "{ a.b = 1 }", "", '"x" y'),
    *('"""', "'''", '"""a"""', "[", "{"),
]
OTHERS = ["", "  ", "# a = 1", "#\x00", "#\r", "\x0c", '"""', "'''", "]", '"a",', "\ufeff"]
pairs = st.builds(
    "{}{}{}".format,
    st.sampled_from(["a", "b", "c", "watch", " a", "a.b", '"a"', "é"]),
    st.sampled_from([" = ", " = ", "="]),
    st.sampled_from(VALUES),
)
lines = st.one_of(st.sampled_from(HEADINGS), pairs, st.sampled_from(OTHERS))


@settings(max_examples=1000)
@given(st.lists(lines, max_size=5))
def test_what_it_reads_is_what_tomllib_reads(lines):
    text = "\n".join(["[[watch]]", *lines])
    document = read_plain(text)
    assert document is None or document == tomllib.loads(text)


def test_it_reads_the_template_with_its_examples():
    template = bundled.TEMPLATE.read_text(encoding="utf-8")
    lines = (line[2:] if line[2:].startswith("[[") else line for line in template.splitlines())
    text = "\n".join(lines) + '\nurl = "a.org"\nselect = ["p", "b"] # two\n'
    assert read_plain(text) == tomllib.loads(text)
