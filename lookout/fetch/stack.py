"""httpx and its transport layer, imported in one place and on Lookout's terms."""

import logging
import sys

# httpx loads its own command line, and with it rich and pygments, wherever they are installed. That
# doubles the cost of importing it. It carries on without when that module cannot be had.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpcore  # noqa: E402
import httpx  # noqa: E402

# At the debug level httpcore logs headers, and so cookies.
logging.getLogger("httpcore").setLevel(logging.WARNING)

__all__ = ["httpcore", "httpx"]
