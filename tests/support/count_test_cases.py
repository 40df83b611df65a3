"""Counts the cmocka cases in meson's testlog.json, where meson itself counts only programs, and in pytest's XML."""

import json
import re
import sys
from collections import Counter
from xml.etree import ElementTree


def count_program_cases(program_result: str, output: str) -> Counter[str]:
    def count_cases(label: str) -> int:
        return len(re.findall(rf"\[ *{label} *\] \S+$", output, re.MULTILINE))

    started_count, passed_count, skipped_count = map(count_cases, ("RUN", "OK", "SKIPPED"))
    if started_count == 0:
        return Counter([{"OK": "passed", "SKIP": "skipped"}.get(program_result, "failed")])
    # A case that crashed has a RUN line and no result. A leak fails its program after every case has passed.
    failed_count = max(started_count - passed_count - skipped_count, int(program_result not in ("OK", "SKIP")))
    return Counter(passed=passed_count, failed=failed_count, skipped=skipped_count)


def count_meson_cases(log_path: str) -> Counter[str]:
    with open(log_path, encoding="utf-8") as log:
        program_records = map(json.loads, log)
        return sum((count_program_cases(record["result"], record["stdout"]) for record in program_records), Counter())


def count_pytest_cases(log_path: str) -> Counter[str]:
    """A missing report at `log_path` means that the interpreter crashed."""
    try:
        cases = ElementTree.parse(log_path).iter("testcase")
    except FileNotFoundError:
        return Counter(failed=1)
    tag_sets = ({child.tag for child in case} for case in cases)
    return Counter(
        "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed" for tags in tag_sets
    )


def main(log_paths: list[str]) -> int:
    counts: Counter[str] = Counter()
    for path in log_paths:
        counts += count_pytest_cases(path) if path.endswith(".xml") else count_meson_cases(path)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return int(counts["failed"] > 0 or counts["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
