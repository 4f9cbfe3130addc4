"""How to get an optional part of codemem."""

import json
import shlex

_DISTRIBUTION = "codemem-swe"


def advice_on(extra: str) -> str:
    """It names the clone, wheel or git URL that this copy came from, as the installer noted it."""
    from importlib.metadata import distribution  # It is slow to import, and every search loads this module.

    source = json.loads(distribution(_DISTRIBUTION).read_text("direct_url.json") or "{}")
    place = f" @ {'git+' * ('vcs_info' in source)}{source['url']}" if source else ""
    wanted = shlex.quote(f"{_DISTRIBUTION}[{extra}]{place}")
    return f"Install codemem again with that extra: uv tool install {wanted} (or the same with pip install)"
