"""What the fixtures of a released version hold. All of it is invented."""

import json

TOTALS = "Totals are off by one cent for discounted items"
SAME_WORDS = "Fix the failing tests"
NOTE = "Run make protos before the tests, or the gRPC stubs are stale."
QUERIES = [
    TOTALS,
    "rotate the signing certificates",
    "gRPC stubs are stale",
    "escape quotes in CSV export",
    "the favicon is blurry",
    "footer shows the wrong year",
]
TASKS = {  # A request, and the file and the line that its fix changes.
    "totals": (TOTALS, "cart/pricing.py", "return round(sum(lines))"),
    "payroll": ("The payroll export for zanzibar_quokka is wrong", "pay/export.py", "rate = wombat_rate"),
    "rotate": ("New task: rotate the signing certificates", "ops/certs.py", "DAYS = 90"),
    "ledger": ("The ledger of narwhal_holdings does not add up", "pay/ledger.py", "total = axolotl_total"),
    "favicon": ("New task: the favicon is blurry", "web/icons.py", "SIZE = 64"),
    "first": (SAME_WORDS, "dates/parse.py", "zone = pangolin_zone"),
    "second": (SAME_WORDS, "mail/send.py", "port = capybara_port"),
    "footer": ("The footer shows the wrong year", "web/footer.py", "YEAR = date.today().year"),
}
SESSIONS = {
    "voted": ["totals"],
    "purged": ["payroll", "rotate"],
    "forgotten": ["ledger", "favicon"],
    "twice": ["first", "footer", "second"],
}


def transcript(session, tasks):
    """Claude Code's rows. A task has the same rows in every session, as in a fork."""
    rows = []
    for name in tasks:
        request, path, line = TASKS[name]
        edit = {"file_path": f"/home/dev/shop/{path}", "old_string": "pass", "new_string": line}
        contents = [
            request,
            [{"type": "tool_use", "id": f"{name}-1", "name": "Edit", "input": edit}],
            [{"type": "tool_result", "tool_use_id": f"{name}-1", "content": "The file has been updated."}],
            [{"type": "tool_use", "id": f"{name}-2", "name": "Bash", "input": {"command": "pytest"}}],
            [{"type": "tool_result", "tool_use_id": f"{name}-2", "content": "==== 2 passed in 0.02s ===="}],
            [{"type": "text", "text": "Done."}],
        ]
        for step, content in enumerate(contents):
            role = "assistant" if step % 2 else "user"
            rows.append(
                {
                    "type": role,
                    "uuid": f"{name}-{step}",
                    "sessionId": session,
                    "cwd": "/home/dev/shop",
                    "timestamp": f"2026-03-02T1{list(TASKS).index(name)}:0{step}:00.000Z",
                    "message": {"role": role, "content": content},
                }
            )
    return "".join(json.dumps(row) + "\n" for row in rows)
