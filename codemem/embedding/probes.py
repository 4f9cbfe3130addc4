"""Invented software issues, each in two wordings, on which a model's cosines are measured."""

Pairs = tuple[tuple[str, str], ...]

LATIN: Pairs = (
    (
        "parse_date raises ValueError on February 29. Passing a leap day fails with 'day is out of range'.",
        "Leap years are not handled when reading dates: the last day of February 2024 is called invalid.",
    ),
    (
        "Connection pool is exhausted after failed queries. The cursor stays open when execute() raises.",
        "We leak database connections whenever a statement errors, until the app hangs waiting for one.",
    ),
    (
        "CSV export does not quote fields that contain commas, so the columns shift in the output file.",
        "A value with the delimiter in it breaks the saved spreadsheet. Such cells need escaping.",
    ),
    (
        "The --verbose flag is ignored when it comes after the subcommand. It should work in both places.",
        "Global command line options only take effect before the command name: `tool build -v` logs nothing.",
    ),
    (
        "Legend overlaps the axis labels when the figure is saved with a tight layout.",
        "In exported plots the key is drawn on top of the tick text. The margins should leave room for it.",
    ),
    (
        "Login redirects in an endless loop when the session cookie has expired.",
        "Users with a stale session cannot sign in: the browser stops with ERR_TOO_MANY_REDIRECTS.",
    ),
    (
        "merge_config mutates its defaults argument, so nested settings leak from one call into the next.",
        "Overrides from one load show up in later configurations. The default dict needs a deep copy.",
    ),
    (
        "mean() returns NaN for an array with masked values. Masked entries should be skipped.",
        "Averaging a column with missing data gives nan, but I expected the result over valid elements.",
    ),
    (
        "UnicodeDecodeError when opening a template with accented characters on Windows.",
        "Files are read with the locale's code page, not UTF-8, so rendering non-ASCII templates crashes.",
    ),
    (
        "Pagination drops the last page when the item count is not a multiple of page_size.",
        "With 25 records and 10 per page the API lists only two pages; the final five rows are unreachable.",
    ),
    (
        "Deadlock in Worker.shutdown() if a task is still holding the queue lock.",
        "The process never exits when the thread pool is stopped while jobs run. It blocks on a mutex.",
    ),
    (
        "False positive unused-import warning for names that appear only in string type annotations.",
        "The linter says an import is never used though a quoted reference in a type hint needs it.",
    ),
    (
        "Migration that renames a column loses its index. The generated SQL drops it and never recreates it.",
        "After changing a field's name and upgrading the schema, the table is no longer indexed on it.",
    ),
    (
        "HTTP client retries POST requests after a read timeout, which creates duplicate orders.",
        "Non-idempotent calls are sent twice when the server is slow. Only safe methods should repeat.",
    ),
    (
        "The wheel is missing the JSON schema files, so importing the package raises FileNotFoundError.",
        "Works from a checkout but not after pip install: data files are left out of the distribution.",
    ),
    (
        "Dropdown stays open after pressing Escape, and focus does not return to the button.",
        "The select menu cannot be dismissed with the keyboard. Hitting Esc should close the popup.",
    ),
)

CHINESE: Pairs = (
    (
        "解析闰年二月二十九日时抛出异常，提示日期超出范围。",
        "日期读取没有考虑闰年，二月的最后一天被当成无效输入。",
    ),
    (
        "查询失败后数据库连接没有释放，连接池很快耗尽。",
        "语句报错时会泄漏数据库连接，最终程序一直等待空闲连接。",
    ),
    ("会话过期后登录页面陷入无限重定向。", "用户的会话失效以后无法登录，浏览器反复跳转。"),
    ("保存图片时图例遮住了坐标轴的标签。", "导出的图表里，图例和刻度文字重叠在一起。"),
    ("记录总数不是每页条数的整数倍时，分页会丢掉最后一页。", "列表接口少算了一页，末尾的几条数据翻不到。"),
    ("任务仍持有锁时关闭线程池会发生死锁。", "还有作业在运行就停止工作线程，进程会卡住无法退出。"),
)
