"""Screens: each asks one question of a page besides "did it change?", and speaks when its answer changes."""

from importlib import import_module

from lookout.model.screening import Need, Screened, Screening

SCREENS = ("site", "hidden", "guests")


def run_screen(name: str, screening: Screening) -> Screened | Need:
    # Only `guests` has anything to say about a page that did not change; the others are not even loaded.
    if screening.page is None and name != "guests":
        return Screened(screening.memory)
    answer: Screened | Need = import_module(f"lookout.screens.{name}").screen(screening)
    return answer
