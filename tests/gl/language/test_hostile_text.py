"""Text that is made to be slow: the tokenizer takes it in its stride, and formulas are refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import floatscope
from floatscope import FloatscopeError
from floatscope.gl.language import expression, parser
from floatscope.gl.language.expression import Expression
from floatscope.gl.language.tokens import Tokens

COPY = "float process(ivec2 p) { return at(p); }\n"
ONES = np.ones((2, 2), "f4")


@given(st.text("ab1.e+-<=#\\\n ()[]é"))
def test_tokens_lose_nothing(text):
    code = Tokens.of(text)
    assert str(code) == text
    assert [
        text[start : start + len(word)] for word, start in zip(code, code.columns, strict=False)
    ] == code.words
    assert str(code.without([range(len(code))])).count("\n") == text.count("\n")


def test_tokens_are_glsls():
    code = Tokens.of("#define A \\\n 1.e-3f\na.x<<=0xE+.5;")
    assert code.words == ["#", "define", "A", "1.e-3f", "a", ".", "x", "<<=", "0xE", "+", ".5", ";"]
    assert (code.directives, code.names) == ([range(4)], {"define", "A", "a"})


def test_deep_nesting_and_long_chains_of_calls_are_analysed():
    deep = "at(p + ivec2(" * 5000 + "0" + "))" * 5000
    assert parser.parse(f"float process(ivec2 p) {{ return {deep}; }}", "s").passes[0].relative
    chain = "".join(f"float f{i + 1}(ivec2 p) {{ return f{i}(p) + f{i}(p + 1); }}\n" for i in range(2000))
    text = f"float f0(ivec2 p) {{ return at(p); }}\n{chain}float process(ivec2 p) {{ return f2000(p); }}"
    stage = parser.parse(text, "s")
    assert (stage.kind, stage.passes[0].relative) == ("global", True)


@pytest.mark.parametrize("members", ["S{} a;", "S{0} a; S{0} b;"])
def test_structs_that_nest_without_end_are_refused(members):
    structs = "".join(f"struct S{i + 1} {{ {members.format(i)} }};\n" for i in range(2000))
    top = 2000 if "b" not in members else 28
    with pytest.raises(FloatscopeError, match="nest too deeply"):
        parser.parse(f"struct S0 {{ float a; }};\n{structs}buffer B {{ S{top} s; }};\nvoid main() {{}}", "s")


def doubled(pair):
    return "[a0 for a0 in [1]" + "".join(f" for a{i + 1} in [{pair.format(f'a{i}')}]" for i in range(60))


@pytest.mark.parametrize(
    "formula",
    [
        "max([sum(t) for t in [range(60000)] for k in range(60000)])",
        "len([t + t for t in [range(60000)] for k in range(60000)])",
        "len([t == u for t in [range(40000)] for u in [t + []] for k in range(40000)])",
        "len([unique(t) for t in [range(60000)] for k in range(60000)])",
        f"len([{'+'.join(['k'] * 200)} for k in range(90000)])",
        f"len({doubled('{0} + {0}').replace('[1]', '[(1,)]')}])",
        f"len({doubled('({0}, {0})')} if a60 == a60])",
        f"len({doubled('({0}, {0})')} if unique([a60])])",
        doubled("[{0}, {0}]").replace("[a0 ", "[a60 ") + "]",
        f"len(unique(range(0, {(2**61 - 1) * 90000}, {2**61 - 1})))",
        "len([1 " + "for a in [1] " * 2000 + "])",
    ],
    ids=range(11),
)
def test_every_kind_of_construct_is_paid_for(formula, monkeypatch):
    monkeypatch.setattr(expression, "MAX_STEPS", 500_000)
    with pytest.raises(FloatscopeError, match="cannot be computed"):
        Expression.parse(formula, ())({})


def test_a_whole_number_cannot_be_of_any_length():
    with pytest.raises(FloatscopeError, match="not a formula"):
        Expression.parse("0x" + "f" * 10_000, ())


@pytest.mark.parametrize(
    "line",
    [
        "uniform float q{}; // = sum(range(9000))",
        "uniform float q{} = 0.0; // auto=sum(range(9000))",
        "uniform float q{} = 0.0; // auto=mean+sum(range(9000))",
        "// require: sum(range(9000)) > {}",
    ],
)
def test_a_stage_and_a_chain_have_one_budget(line, monkeypatch):
    monkeypatch.setattr(expression, "MAX_CHAIN_STEPS", 100_000)
    one = f"{line.format(0)}\n{COPY}"
    np.testing.assert_array_equal(floatscope.process(ONES, one, one), ONES)
    for stages in ([one] * 10, ["".join(f"{line.format(i)}\n" for i in range(10)) + COPY]):
        with pytest.raises(FloatscopeError, match="steps in all"):
            floatscope.process(ONES, *stages)
