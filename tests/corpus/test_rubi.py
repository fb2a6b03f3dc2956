import pytest
import sympy

from lit_symrank.corpus.rubi import read_rubi
from lit_symrank.errors import InputError

TEXT = """# Integrands of the form t^m (for Poincaré)

lst:=[
[exp(-t)/t^5,t,1,-Ei(5,t)/t^4], # a remark
[hypergeom([1,2],[3],x)^x,x,0,Unintegrable(hypergeom([1,2],[3],x)^x,x)],
[e^x,x,1,e^x/log(e),e^x/ln(e)]]:
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a.txt").write_text(TEXT, encoding=encoding, newline=newline)
    first, second, third = read_rubi(tmp_path)
    t, x, e = sympy.symbols("t x e")
    assert (first.name, first.variable, first.answer) == ("a.txt:4", t, -sympy.expint(5, t) / t**4)
    assert second.answer is None
    assert third.integrand == e**x


@pytest.mark.parametrize("line", ["[x,x,1", "[x,x]", "x,x,1,x", "[x,x,1,x],[x,x,1,x]", "[x+,x,1,x],"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"lst:=[\n{line}\n")
    with pytest.raises(InputError, match=r"a\.txt, line 2"):
        [problem.integrand for problem in read_rubi(tmp_path)]
