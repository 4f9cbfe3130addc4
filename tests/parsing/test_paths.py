import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.paths import role

EXAMPLES = {
    "source": "cart/pricing.py shop/test/client.py shop/testing/tools.py src/go/build/read.go"
    " src/Contest.java src/main/java/shop/test/AbTest.java src/history.py"
    " internal/changelog/write.go src/latest/index.ts",
    "test": "tests/cart.py cart/test_pricing.py cart/tests.py conftest.py cart_test.go src/cart.spec.tsx"
    " src/__tests__/a.js core/src/test/java/A.java spec/cart_spec.rb Shop.Tests/Cart.cs app/CartTest.php"
    " cart_unittest.cc packages/ui/test/a.js tests\\cart.py tests/data/a.json",
    "doc": "README.md CHANGELOG CHANGES.txt docs/conf.py changelog/12.bugfix AUTHORS cart/notes.rst",
    "config": "pyproject.toml setup.py go.mod pom.xml Gemfile CMakeLists.txt .gitignore requirements-dev.txt"
    " .github/workflows/ci.yml vite.config.ts Shop.csproj",
    "generated": "uv.lock package-lock.json go.sum vendor/a/b.go web/node_modules/a/test/b.js app.min.js"
    " tests/__snapshots__/a.snap dist/app.js api.pb.go api_pb2.py Form.Designer.cs target/debug/a.rs",
}


@pytest.mark.parametrize("expected", EXAMPLES)
def test_conventions_give_the_role(expected):
    assert {path: role(path) for path in EXAMPLES[expected].split() if role(path) != expected} == {}


@given(st.text())
def test_any_path_has_a_role(path):
    assert role(path) in EXAMPLES
