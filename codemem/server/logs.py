"""The service's log, which the front and the workers share."""

import logging


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("codemem", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
