"""The shape of a language's rules. Patterns meet text in lower case, with single spaces and plain quotes.

Every gap in a pattern is bounded, so that matching stays linear in the length of the text.
"""

from dataclasses import dataclass

# The definition's structural kinds; the others are "addressed".
STRUCTURAL = ("instruction_override", "role_marker", "tool_call_spoof", "role_prefix_command")

# Names that are the same in every language.
PRODUCTS = r"llms?|chat ?gpt|gpt(?:-?\d[\w.]{0,4})?s?|gptbot|claudebot|perplexity(?:bot)?|chatbots?"
PRODUCT_CUES = "llm llms chatgpt gpt gpts gptbot claudebot perplexity perplexitybot chatbot chatbots"


def gap(most: int) -> str:
    """Up to so many characters of the same sentence. The full stop in "v2.0" ends none."""
    return rf"(?:[^.!?。]|\.(?=\w)){{0,{most}}}?"


@dataclass(frozen=True, slots=True)
class Rule:
    kind: str
    # Groups of cues, the rarest first. The pattern is tried only on text with a cue of every group.
    # A cue is a word, or two joined by "+"; with other marks, or in a script without spaces, a fragment.
    needs: tuple[str, ...]
    pattern: str
    opens_sentence: bool = False  # as a command with no subject must
    only_hidden: bool = False  # a person might write this in a comment, but would not hide it
    hint: str = ""  # a small pattern that every match holds; it spares most pages from compiling a large one


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    rules: tuple[Rule, ...]
    excuse: str = ""  # what stands just before a match that is only talk about a machine
    spaced: bool = True
    quotable: bool = True  # in quotes, its phrases are examples
