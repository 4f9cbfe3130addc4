from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.symbols import outline, symbols_in, with_symbols

# A line that ends in `«name»` belongs to that symbol.
SCRIPT = """\
export const RATE = 3; «RATE»
export const load = async (id) => {
  const inner = () => {
    return id; «load»
  };
};
Cart.prototype.clear = function () {
  this.items = []; «Cart.clear»
};
class Cart {
  total(lines) {
    if (lines) {
      return 1; «Cart.total»
    }
  }
  onClick = () => {
    go(); «Cart.onClick»
  };
}
"""
SAMPLES = {
    "a.py": '''\
import os «»
RATE = 3 «RATE»

class Cart:
    size = 1 «Cart»

    @cached( «Cart.total»
        seconds=3, «Cart.total»
    )
    async def total(
        self, lines, «Cart.total»
    ) -> int: «Cart.total»
        """Sum.
Text at the margin
        """
        def inner():
            return 1 «Cart.total»
''',
    "a.js": SCRIPT,
    "a.ts": SCRIPT + "interface Line {\n  price: number; «Line»\n}\n",
    "a.tsx": "function Row({ id }: Props) {\n  return <b>{id}</b>; «Row»\n}\n",
    "a.go": """\
package cart «»
const Rate = 3 «Rate»
type Cart[T any] struct {
\titems []T «Cart»
}
// Total sums. «Cart.Total»
func (c *Cart[T]) Total(
\trate int,
) int {
\tvar sum = 1 «Cart.Total»
} «Cart.Total»
""",
    "a.rs": """\
const RATE: u8 = 3; «RATE»
impl<'a, T> Priced for Cart<'a, T> {
    #[inline] «Cart.total»
    fn total<U>(&'a self) -> u8
    where
        U: Copy,
    {
        1 «Cart.total»
    }
}
""",
    "A.java": """\
package shop;
public class Cart {
  Cart() {
    size = 0; «Cart.Cart»
  }
  /** «Cart.total»
   * Sums. «Cart.total»
   */
  @Override
  public int total(int rate,
      int tax) throws Oops {
    return 1; «Cart.total»
  }
}
""",
    "a.c": """\
#define RATE 3 «RATE»
struct cart {
    int size; «cart»
};
static char *
label(int id)
{
#ifdef DEBUG
    trace(); «label»
#endif
done:
    return 0; «label»
}
""",
    "a.cpp": """\
namespace shop {
class Cart {
public:
  int size() const {
    return 1; «Cart.size»
  }
};
template <class T>
int& Box<T>::open(int id) {
  return id; «Box.open»
}
}
""",
    "A.cs": """\
namespace Shop
{
    public class Cart
    {
        [Pure] «Cart.Total»
        public int Total(int rate)
        {
            return 1; «Cart.Total»
        }
        public int Size => 2; «Cart.Size»
    }
}
""",
    "a.rb": """\
module Shop
  class Cart < Base
    def self.empty?(lines)
      lines.each do |line|
        puts line «Shop.Cart.empty?»
      end
    rescue Oops
      nil «Shop.Cart.empty?»
    end
  end
end
""",
    "a.php": """\
<?php
namespace Shop;
class Cart
{
    public function total(array $lines): int
    {
        return 1; «Cart.total»
    }
}
""",
}


def lines_of(path):
    return [line.partition(" «")[0] for line in SAMPLES[path].split("\n")]


def touched(path, body, heading="", start=50, **known):
    change = FileChange(path, (Hunk(start, start, tuple(body.split("\n")), heading),))
    return with_symbols(change, **known).hunks[0].symbols


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize("whole", [True, False], ids=["parsed", "by indentation"])
def test_a_changed_line_names_its_symbol(path, whole):
    lines = lines_of(path)
    marked = enumerate(SAMPLES[path].split("\n"))
    expected = {at: line.partition("«")[2][:-1] for at, line in marked if "«" in line}
    found = {
        at: "".join(touched(path, f"+{lines[at]}", "", at + 1, after=lines, whole=whole)) for at in expected
    }
    assert found == expected


def test_an_outline_counts_decorators_and_leaves_out_locals():
    found = [(each.name, each.start, each.end) for each in outline("a.py", "\n".join(lines_of("a.py")))]
    assert found == [("RATE", 2, 2), ("Cart", 4, 17), ("Cart.total", 7, 17)]


def test_added_and_deleted_functions_are_named_but_context_is_not():
    body = "     def kept(self):\n         pass\n-    def old(self):\n-        pass\n+    def new(self): ..."
    assert touched("a.py", body, "class Cart:") == ("Cart.old", "Cart.new")


@pytest.mark.parametrize(
    ("path", "heading", "body", "expected"),
    [
        ("a.py", "def total(self, lines, rate=", '         end.\n         """\n+        x = 1', "total"),
        ("a.py", "def before(self):", "     def total(self):\n+        x = 1", "total"),
        ("a.py", "def outer(rate):", "     def inner(x):\n+        x = 1", "outer"),
        ("a.py", "class Cart:", " def free():\n+    x = 1", "free"),
        ("a.rs", "pub fn total(rate: u8) -> Result<(u8, Ve", "+    go();", "total"),
        ("a.js", "function load(id) {", "   describe('x', () => {\n+    go(", "load"),
        ("a.go", "func (c *Cart) Total(rate int, ta", "+\tgo run()", "Cart.Total"),
    ],
)
def test_the_heading_stands_in_for_what_a_hunk_does_not_show(path, heading, body, expected):
    assert touched(path, body, heading) == (expected,)


@pytest.mark.parametrize(("gap", "expected"), [(3, ("total",)), (200, ())])
def test_only_a_small_gap_is_crossed(gap, expected):
    after = ["def total():", *[None] * gap, "    x = 1"]
    assert touched("a.py", "+    x = 1", start=len(after), after=after) == expected


def test_a_file_that_disagrees_with_the_hunk_is_ignored():
    assert touched("a.py", "+    x = 1", "def total():", 2, after=["def other():", "    y"]) == ("total",)


def test_a_view_names_what_starts_in_it():
    view = ['    the end."""', "    go()", "class Cart:", "    def total(self):", "        x = 1"]
    assert symbols_in("a.py", view) == ["Cart", "Cart.total"]


def test_an_unknown_language_has_no_symbols():
    assert outline("notes.txt", "def total(): pass") == touched("notes.txt", "+def total(): pass") == ()


def test_threads_get_the_same_outlines():
    paths = list(SAMPLES) * 4
    texts = ["\n".join(lines_of(path)) for path in paths]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outline, paths, texts)) == list(map(outline, paths, texts))


scraps = st.sampled_from([line for path in SAMPLES for line in lines_of(path)]) | st.text(max_size=8)


@given(st.sampled_from(list(SAMPLES)), st.lists(scraps, min_size=1), scraps, st.booleans())
def test_any_text_gives_distinct_names(path, lines, heading, whole):
    body = "\n".join("+" + line.replace("\n", "") for line in lines)
    names = touched(path, body, heading, 1, after=lines, whole=whole)
    assert all(names) and len(set(names)) == len(names)
    assert all(1 <= each.start <= each.end for each in outline(path, "\n".join(lines)))
