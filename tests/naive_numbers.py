"""Kept numbers and their changes, written from the definition. Runs are dicts of id to cluster."""


def members(labels):
    clusters = {}
    for name, cluster in labels.items():
        if cluster:
            clusters.setdefault(cluster, set()).add(name)
    return clusters


def naive_numbers(labels, earlier, highest=0):
    now, before, number = members(labels), members(earlier), {}
    pairs = [
        (-len(rows & old_rows), old, min(rows), cluster)
        for cluster, rows in now.items()
        for old, old_rows in before.items()
        if rows & old_rows
    ]
    for _, old, _, cluster in sorted(pairs):
        if cluster not in number and old not in number.values():
            number[cluster] = old
    highest = max([highest, *before])
    for cluster in now:
        if cluster not in number:
            number[cluster] = highest = highest + 1
    return {name: number.get(cluster, 0) for name, cluster in labels.items()}


def naive_changes(numbers, earlier):
    """Lines of cluster, change, from, size and added."""
    now, before, lines = members(numbers), members(earlier), []
    for number in sorted({*now, *before}):
        rows = now.get(number, set())
        others = sorted({earlier.get(name, 0) for name in rows} - {0, number})
        ended = [other for other in others if other not in now]
        counts = len(rows), sum(not earlier.get(name) for name in rows)
        if number not in now:
            if not any(numbers.get(name) for name in before[number]):
                lines.append((number, "gone", [], *counts))
        elif number not in before:
            lines.append((number, "split" if others else "new", others, *counts))
        elif ended:
            lines.append((number, "merged", ended, *counts))
        elif rows != before[number]:
            change = "shrunk" if len(rows) < len(before[number]) else "grown"
            lines.append((number, change, others, *counts))
    return lines
