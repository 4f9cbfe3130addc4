import hashlib

import msgspec

from codemem.distill import DERIVATION
from codemem.distill.distiller import distill
from codemem.index.fields import embedded_texts, terms_for
from codemem.sources.files import read_file
from tests.manual import ROOT

# Add a line for each new version. Stores renew their episodes only when the version rises.
DIGESTS = {
    1: "5ec057ac2603f43c",
    2: "aeb5259eafa42a6c",
    3: "9682661a7693e7ec",
    4: "e6be1c4bf48b1e86",
    5: "e6be1c4bf48b1e86",
}


def test_the_version_rises_when_the_same_records_give_other_episodes():
    digest, paths = hashlib.sha256(), sorted(ROOT.glob("fixtures/repos/*/sessions/*.json"))
    for history in (history for path in paths for history in read_file(path)):
        records = list(history.records)
        for episode in distill(records):
            terms = terms_for(episode, records, 0)
            digest.update(msgspec.json.encode([episode, embedded_texts(episode), terms.mentions]))
            digest.update(repr(sorted((terms.postings >> 30).tolist())).encode())  # Without their weights.
    assert len(paths) > 30 and digest.hexdigest()[:16] == DIGESTS[DERIVATION]
