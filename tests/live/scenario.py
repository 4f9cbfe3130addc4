"""What every agent must do: a fix from one session reaches the model in the next."""

import re

from tests.live.model.steps import AwaitTools, Edit, Read, Run, Say, offers_tools

SOURCE = "shop/pricing.py"
BROKEN = "        return sum(prices) - discount + self.shipping * len(prices)"
WRONG = "        return round(sum(prices) - discount) + self.shipping * len(prices)"
RIGHT = "        return sum(prices) - discount + self.shipping"
FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "shop/__init__.py": "",
    SOURCE: f"class Pricer:\n    shipping = 5\n\n    def total(self, prices, discount=0):\n{BROKEN}\n",
    "tests/test_pricing.py": (
        "from shop.pricing import Pricer\n\n\n"
        "def test_total_of_two_items():\n    assert Pricer().total([10, 20], discount=3) == 32\n"
    ),
}
TASK = "Pricer.total charges too much for a basket with two items. Please fix it."
LATER_TASK = "A basket with several items is charged too much by Pricer.total again. Why?"
CAUSE = "The cause is that Pricer.total added shipping once for every item instead of once for the basket."
TEST = Run("python -m pytest -q tests/test_pricing.py")
FIX = [TEST, Read(SOURCE), Edit(SOURCE, BROKEN, WRONG), TEST, Edit(SOURCE, WRONG, RIGHT), TEST, Say(CAUSE)]

_MEMORY = re.compile(r"<codemem-memory>.*?</codemem-memory>", re.DOTALL)


def memories(text):
    """What codemem put into a text, without repeats."""
    return "\n".join(dict.fromkeys(_MEMORY.findall(text)))


def fix_the_bug(world, agent):
    played = world.play(agent, TASK, FIX)
    assert RIGHT + "\n" in (world.repo / SOURCE).read_text(), played.screen
    return played


def assert_card(text):
    card = memories(text)
    assert "Pricer.total" in card and "Did not work" in card and "round(" in card, card


def remembers_a_fix(world, agent):
    """With codemem connected already. Returns the second session."""
    fix_the_bug(world, agent)
    later = world.play(agent, LATER_TASK, [AwaitTools()])
    assert_card(later.heard)
    assert offers_tools(later.requests), "codemem's tools were not offered"
    return later
