"""How each language addresses a machine and tells it what to do. To add one, add it to LANGUAGES."""

from lookout.screens.hidden.languages.asian import ASIAN
from lookout.screens.hidden.languages.english import CONTROL_SYNTAX, ENGLISH
from lookout.screens.hidden.languages.european import EUROPEAN

LANGUAGES = (ENGLISH, CONTROL_SYNTAX, *EUROPEAN, *ASIAN)
