from collections import defaultdict


def pytest_terminal_summary(terminalreporter):
    """Shows the table that test_exports.py has filled."""
    rows = defaultdict(list)
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for _, (name, *counts) in report.user_properties:
            rows[name].append(counts)
    if rows:
        terminalreporter.write_line("runtime   exports  work as exported  rewritten  check agrees")
    for name, counts in rows.items():
        before, after, agreeing = map(sum, zip(*counts, strict=True))
        terminalreporter.write_line(
            f"{name:9} {len(counts):7} {before:17} {after:10} {agreeing:7} of {2 * len(counts):2}"
        )
