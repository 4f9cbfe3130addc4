"""Steps that the tests in a browser share."""

import signal
import subprocess
from contextlib import contextmanager

from tests.cli.driving import COMMAND


def sign_in(page, address, key):
    page.context.clear_cookies()
    assert page.goto(address).status == 401
    page.get_by_label("Key").fill(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def follow(page, name, role="link", within=None):
    with page.expect_navigation():
        (within or page).get_by_role(role, name=name, exact=True).first.click()


@contextmanager
def inspecting(folder):
    """The address that `codemem ui` opens in `folder`. BROWSER must be `echo opened %s`."""
    with subprocess.Popen(
        [*COMMAND, "ui", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as ui:
        try:
            ui.stdout.readline()
            yield ui.stdout.readline().removeprefix("opened ").strip()
        finally:
            ui.send_signal(signal.SIGTERM)
    assert ui.returncode == 0
