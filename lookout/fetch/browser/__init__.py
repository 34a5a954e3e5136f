"""Pages that need JavaScript. Chromium renders them, but has no network: Lookout makes its requests."""
