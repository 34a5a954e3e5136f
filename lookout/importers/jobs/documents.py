"""YAML, read as plain data and within limits."""

from pathlib import Path
from typing import Any

import yaml

from lookout.config import files
from lookout.errors import UsageError

MOST_VALUES = 200_000  # in one document, with each alias counted as all that it stands for
DEEPEST = 50


def read_documents(path: Path, text: str | None = None) -> list[Any]:
    """The documents that are not empty. One that is a list counts as its items."""
    documents = []
    try:
        loader = yaml.SafeLoader(text or files.read_text(path))
        while loader.check_node():
            node: Any = loader.get_node()
            _measure(node)
            document = loader.construct_document(node)
            documents += document if isinstance(document, list) else [document]
    except yaml.MarkedYAMLError as error:
        # Its own message quotes the line, which may hold a secret.
        line = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise UsageError(f"{path}: {line} is not plain YAML ({error.problem}). Mend it there.") from None
    except (yaml.YAMLError, ValueError, KeyError, AttributeError, IndexError, TypeError):
        raise UsageError(f"{path} holds a character or a value that YAML forbids. Check the file.") from None
    except RecursionError:
        raise UsageError(
            f"{path} is nested more than {DEEPEST} deep, or has more than {MOST_VALUES:,} values in one job. "
            "Check that it is a job file."
        ) from None
    return [document for document in documents if document]


def _measure(root: yaml.Node) -> None:
    waiting, seen = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, yaml.CollectionNode):
            seen += len(node.value)
            if seen > MOST_VALUES or depth > DEEPEST:
                raise RecursionError
            for item in node.value:
                waiting += [(part, depth + 1) for part in (item if isinstance(item, tuple) else (item,))]
