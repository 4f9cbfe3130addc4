"""Seeded runs of everything that changes a store, against a simple model of what must be visible."""

import os
import random
import shutil
from itertools import count

import pytest

from codemem.errors import NotFound
from tests.histories import PASSED, add, edit, run, user
from tests.store.works import (
    SAME_WORDS,
    episodes,
    id_of,
    plain_memory,
    restamped,
    shown,
    store,
    upgrade_code,
    work,
)
from tests.stores import episode_rows, stored_text

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("MODEL_SEEDS", 3)))
STEPS = 60
WHOLE, EDITED = 6, 3  # How many of a work's records have come.


class Model:
    """Work is visible, once, if a session holds it and nobody forgot it."""

    def __init__(self, seed, folder, patch):
        self.random, self.folders, self.patch = random.Random(seed), (folder / str(n) for n in count()), patch
        self.folder = next(self.folders)
        self.memory = plain_memory(self.folder)
        self.words = (f"zq{number}qz" for number in count())
        self.transcripts, self.shifts, self.chats = {}, {}, {}
        self.unfinished, self.forgotten, self.votes, self.ids = set(), set(), {}, {}
        self.upgrades = 0

    def visible(self):
        held = {word for words in (*self.transcripts.values(), *self.chats.values()) for word in words}
        return sorted(held - self.forgotten)

    def check(self):
        visible = self.visible()
        assert shown(self.memory) == visible
        for word in [word for word in self.ids if word not in visible]:
            self.votes.pop(word, None)
            for name in self.ids.pop(word):
                with pytest.raises(NotFound):
                    self.memory.get(user_id="ann", id=name)
        for each in episodes(self.memory):
            word = each.episode.fix[0].path.removesuffix(".py")
            self.ids.setdefault(word, set()).add(each.id)
            assert each.votes == self.votes.get(word, 0), word
            assert {self.memory.episode(user_id="ann", id=name).id for name in self.ids[word]} == {each.id}

    def ingest(self, session):
        def records(word):
            request = f"New task: {SAME_WORDS}" if word[2] in "02468" else None
            return work(word, request)[: EDITED if (session, word) in self.unfinished else WHOLE]

        parts = (restamped(records(word), self.shifts[session]) for word in self.transcripts[session])
        store(self.memory, session, *parts)

    def any_session(self):
        return self.random.choice(sorted(self.transcripts))

    def start(self):
        session = f"s{len(self.transcripts)}"
        self.transcripts[session], self.shifts[session] = [next(self.words)], 0
        self.ingest(session)

    def add(self):
        session, word = f"chat{self.random.randrange(3)}", next(self.words)
        self.chats.setdefault(session, []).append(word)
        messages = [user(f"New task: {SAME_WORDS}"), *edit(f"{word}.py", "x = 1", "x = 2"), *run(PASSED)]
        cut = self.random.randrange(1, len(messages))
        for part in (messages[:cut], messages[cut:]):
            add(self.memory, session, part)

    def grow(self):
        session, word = self.any_session(), next(self.words)
        self.unfinished = {each for each in self.unfinished if each[0] != session}
        self.transcripts[session].append(word)
        self.unfinished |= {(session, word)} if self.random.random() < 0.4 else set()
        self.ingest(session)

    def fork(self):
        parent, session = self.any_session(), f"s{len(self.transcripts)}"
        words = [word for word in self.transcripts[parent] if (parent, word) not in self.unfinished]
        self.transcripts[session] = [*words[: self.random.randint(1, 4)], next(self.words)]
        self.shifts[session] = self.shifts[parent] + self.random.choice([0, 9_000])
        self.ingest(session)

    def rewrite(self):
        """Its first work is dropped, or other work comes before it all."""
        session = self.any_session()
        words = self.transcripts[session]
        self.transcripts[session] = words[1:] if len(words) > 1 else [next(self.words), *words]
        self.ingest(session)

    def read_again(self):
        self.ingest(self.any_session())

    def vote(self):
        for word in self.random.sample(self.visible(), min(1, len(self.visible()))):
            helpful = self.random.random() < 0.6
            self.memory.feedback(
                user_id="ann", id=self.random.choice(sorted(self.ids[word])), helpful=helpful
            )
            self.votes[word] = max(-3, min(3, self.votes.get(word, 0) + (1 if helpful else -1)))

    def forget(self):
        for word in self.random.sample(self.visible(), min(1, len(self.visible()))):
            assert self.memory.forget(user_id="ann", id=id_of(self.memory, word))["forgotten"] == 1
            self.forgotten.add(word)

    def forget_chat(self):
        session = f"chat{self.random.randrange(3)}"
        self.memory.forget(user_id="ann", session_id=session)
        self.forgotten.update(self.chats.get(session, ()))

    def purge(self):
        self.memory.purge()
        text = stored_text(self.folder)
        assert [word for word in self.forgotten if word in text] == []

    def renew(self):
        self.memory.close()
        self.upgrades += 1
        upgrade_code(self.patch, self.upgrades)
        self.memory = plain_memory(self.folder)
        self.add()
        self.restart()

    def restart(self):
        self.memory.close()
        assert sorted(row["paths"][0] for row in episode_rows(folder=self.folder)) == [
            f"{w}.py" for w in self.visible()
        ]
        if self.random.random() < 0.7:
            shutil.rmtree(self.folder / "cache")
        self.memory = plain_memory(self.folder)

    def move(self):
        """To another home, by an export."""
        lines = list(self.memory.export(user_id="ann"))
        assert [word for word in self.forgotten if word in "".join(lines)] == []
        assert self.memory.import_lines(lines)["stored"] == 0
        self.memory.close()
        self.folder = next(self.folders)
        self.memory = plain_memory(self.folder)
        self.memory.import_lines(lines)


WEIGHTS = {"start": 2, "add": 2, "grow": 4, "fork": 3, "rewrite": 3, "read_again": 1, "vote": 4, "forget": 3}
WEIGHTS |= {"forget_chat": 1, "purge": 1, "renew": 1, "restart": 1, "move": 1}


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_visible_is_what_was_stored_and_not_forgotten(seed, tmp_path, monkeypatch):
    model = Model(seed, tmp_path, monkeypatch)
    steps = [
        "start",
        *model.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS),
        "purge",
        "restart",
    ]
    for step in steps:
        print(step, model.transcripts, sorted(model.forgotten))
        getattr(model, step)()
        model.check()
    model.memory.close()
