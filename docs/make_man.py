"""Writes man/ from the click commands: `make man`."""

import inspect
import re
from pathlib import Path

import click

from hcluster_cli.cli.main import hcluster

MAN = Path(__file__).parent.parent / "man"

INPUT = {
    "Tables": "A row for each point. The delimiter, the decimal mark, a header, titles above it "
    "and compression are recognised; where a file is ambiguous, the error names the option.",
    "Ids": "The column that --id names; else one whose header says so; else the first text column "
    "whose values are distinct; else the row number. Ids are text, and come out unchanged.",
    "Features": "Every other numeric column, but for further ids and for answers: label, class, "
    "target, cluster and cluster_N.",
}
FORMATS = {
    "assignments": "id,cluster in input order. Clusters are numbered from 1 by first appearance; "
    "0 marks outliers, and a row that was left out has an empty cell.",
    "merges": "node,left,right,height,size,left_id,right_id. The columns from left to size are a "
    "SciPy linkage matrix, and the last two name the children that are leaves.",
    "newick": "The path between two leaves is the height at which they merge. With one cut, each "
    "inner node that is exactly a cluster is labelled cluster_N.",
    "forest": "Newick whose root has one child for each cluster. A path between two clusters is "
    "not their distance.",
    "dendrogram": "A text drawing as wide as the terminal, with small branches folded.",
    "clusters": "cluster,size,height,medoid, then the mean of each feature.",
    "profile": "cluster,size,column,level,value,overall,effect: each cluster's mean or share "
    "beside that of all rows, the strongest first.",
    "distances": "The square matrix under the job's metric, which --distances reads back.",
    "scores": "k,height,gap,silhouette,calinski_harabasz, for 2 to 20 clusters unless -k says.",
    "representatives": "For cure: cluster, and the shrunk points in the input's units.",
}
EXIT_CODES = {
    "0": "Success, or the reader of the output closed its pipe.",
    "1": "Bad data, a job that cannot fit in memory, or a failure to read or write.",
    "2": "Bad usage.",
    "130, 143": "Ctrl-C or SIGTERM. After any failure, output files are as they were.",
}
ENVIRONMENT = {
    "COLUMNS": "The width of the text dendrogram.",
    "NO_COLOR": "Turns colour off.",
    "NUMBA_CACHE_DIR": "Where the code that a large job compiles is kept for the next one.",
    "TMPDIR": "Where a pipe's content is kept while it is read.",
}


def roff(text):
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"(?m)^\.", r"\\&.", text)


def items(pairs):
    return "\n".join(f".TP\n\\fB{roff(name)}\\fR\n{roff(text)}" for name, text in pairs)


def page(name, command):
    context = click.Context(command, info_name=name, **hcluster.context_settings)
    summary, *paragraphs = inspect.cleandoc(command.help).split("\n\n")
    examples = [line.strip() for line in command.epilog.splitlines()[2:]]
    title = name.replace(" ", "-")
    others = {"hcluster", *(f"hcluster-{other}" for other in hcluster.commands)} - {title}
    sections = {
        "NAME": roff(f"{title} - {summary[0].lower()}{summary[1:-1]}"),
        "SYNOPSIS": f".B {name}\n{roff(' '.join(command.collect_usage_pieces(context)))}",
        "DESCRIPTION": "\n.PP\n".join(map(roff, paragraphs)),
    }
    if command is hcluster:
        listed = hcluster.commands.items()
        sections["COMMANDS"] = items((word, own.get_short_help_str(80)) for word, own in listed)
        sections["OPTIONS"] = items(p.get_help_record(context) for p in command.get_params(context))
    else:
        groups = command.sections(context).items()
        sections["OPTIONS"] = "\n".join(f".SS {head}\n{items(pairs)}" for head, pairs in groups)
    sections |= {
        "EXAMPLES": "\n".join([".nf", *map(roff, examples), ".fi"]),
        "INPUT": items(INPUT.items()),
        "FORMATS": items(FORMATS.items()),
        "EXIT STATUS": items(EXIT_CODES.items()),
        "ENVIRONMENT": items(ENVIRONMENT.items()),
        "SEE ALSO": ",\n".join(f".BR {roff(other)} (1)" for other in sorted(others)),
    }
    head = f'.TH {roff(title.upper())} 1 "" hcluster "User Commands"\n.nh\n.ad l\n'
    return head + "".join(f".SH {heading}\n{text}\n" for heading, text in sections.items())


def pages():
    named = {f"hcluster {name}": command for name, command in hcluster.commands.items()}
    return {
        f"{name.replace(' ', '-')}.1": page(name, command)
        for name, command in {"hcluster": hcluster, **named}.items()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (MAN / name).write_text(text)
