"""Everything that is kept, in one SQLite file. Rows never leave this package."""

from lookout.store.database import Store

__all__ = ["Store"]
