"""Follows the registers of wgmma through a kernel's machine code."""

import re

LINE = re.compile(r"^(\.L\w+):|^\s+/\*[0-9a-f]+\*/\s+(@\S+ )?\s*([^;]*);", re.MULTILINE)
PRODUCT = re.compile(r"HGMMA\.64x(\d+)x\S+ R(\d+), ")
WAIT = re.compile(r"WARPGROUP\.DEPBAR\.LE gsb0, (0x\w+)")
MOST_GROUPS = 4


def early_uses(sass: str) -> set[str]:
    """The instructions that can touch a sum while the tensor cores are still adding to it."""
    code: list[tuple[str, str]] = []
    labels = {}
    for label, guard, text in LINE.findall(sass):
        if label:
            labels[label] = len(code)
        else:
            code.append((guard, text.strip()))

    # A state is a place, and the sums of each group under way. The last group is still open.
    pending = [(0, (frozenset[int](),))]
    seen = set(pending)
    found = set()
    while pending:
        place, groups = pending.pop()
        guard, text = code[place]
        if product := PRODUCT.match(text):
            sums = groups[-1].union(range(int(product[2]), int(product[2]) + int(product[1]) // 2))
            groups = (*groups[:-1], sums, *([frozenset[int]()] if "gsb0" in text else []))[-MOST_GROUPS:]
        elif wait := WAIT.match(text):
            groups = groups if guard else groups[-1 - int(wait[1], 16) :]
        elif any(int(number) in group for number in re.findall(r"\bR(\d+)", text) for group in groups):
            found.add(text)

        following = [labels[name] for name in re.findall(r"`\((\.L\w+)\)", text)] if text.startswith("BRA") else []
        if guard or not re.match(r"BRA `|EXIT|RET", text):
            following.append(place + 1)
        fresh = {(each, groups) for each in following if each < len(code)} - seen
        seen |= fresh
        pending += fresh
    return found
