"""Invented sessions, in the chat form that an Add carries."""

import json

PRICING = '''class Pricer:
    """Prices a cart."""

    def total(self, lines, rate):
        return sum(round(line.amount) for line in lines) * rate

    def tax(self, amount):
        return amount // 5
'''
BUG = "        return sum(round(line.amount) for line in lines) * rate"
WRONG = "        return sum(ceil(line.amount) for line in lines) * rate"
RIGHT = "        return round(sum(line.amount for line in lines) * rate)"
TASK = "Totals are off by one cent for discounted items"
PASSED = "tests/test_pricing.py ..\n\n========= 2 passed in 0.02s ========="


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def tool(name, result, **arguments):
    return [assistant(f"[tool_use {name}] {json.dumps(arguments)}"), user(f"[tool_result] {result}")]


def read(path, text):
    numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.splitlines(), 1))
    return tool("Read", numbered, file_path=f"/testbed/{path}")


def edit(path, old, new):
    path = f"/testbed/{path}"
    return tool("Edit", f"The file {path} has been updated.", file_path=path, old_string=old, new_string=new)


def run(output, command="pytest tests/test_pricing.py"):
    return tool("Bash", output, command=command)


def failed(test, error):
    summary = f"FAILED tests/test_pricing.py::{test} - {error}"
    return f"Exit code 1\n==== short test summary info ====\n{summary}\n==== 1 failed, 1 passed in 0.03s ===="


def pricing_session(header=""):
    """A failing test, a wrong fix, then the right one."""
    return [
        user(f"{header}{TASK}"),
        *run(failed("test_discount", "AssertionError: 1099 != 1100")),
        *read("cart/pricing.py", PRICING),
        *edit("cart/pricing.py", BUG, WRONG),
        *run(failed("test_refund", "AssertionError: 501 != 500")),
        assistant("The root cause is that each line is rounded before the discount, so errors add up."),
        *edit("cart/pricing.py", WRONG, RIGHT),
        *run(PASSED),
    ]


def patch(path, old, new, heading=""):
    return f"--- a/{path}\n+++ b/{path}\n@@ -10,3 +10,3 @@ {heading}\n     pass\n-{old}\n+{new}\n     pass\n"


def patch_session(task, path, old="    x = 1", new="    x = 2", heading="", output=None):
    return [user(task), assistant(patch(path, old, new, heading)), *(run(output, "pytest") if output else [])]


OTHER_WORK = {
    "login": patch_session(
        "Login redirects forever when the session cookie has expired",
        "auth/sessions.py",
        "    return redirect(request.path)",
        "    return redirect(LOGIN_URL)",
        "def require_login(request):",
    ),
    "csv": patch_session(
        "CSV export drops rows that contain a line break",
        "reports/export.py",
        "    out.write(','.join(row))",
        "    writer.writerow(row)",
        "def export_rows(rows, out):",
    ),
    "thumbnails": patch_session(
        "Thumbnails of portrait photos come out sideways",
        "media/thumbnails.py",
        "    image = open_image(path)",
        "    image = exif_transpose(open_image(path))",
        "def make_thumbnail(path):",
    ),
}


def add(memory, session_id, messages, user_id="ann", **more):
    return memory.add(user_id=user_id, session_id=session_id, messages=messages, **more)


def search(memory, query, user_id="ann", **more):
    return memory.search(user_id=user_id, query=query, **more)["data"]


def sessions(items):
    return [item["session_id"] for item in items]


def stock(memory, user_id="ann"):
    for name, messages in {"pricing": pricing_session(), **OTHER_WORK}.items():
        add(memory, name, messages, user_id)
    return memory
