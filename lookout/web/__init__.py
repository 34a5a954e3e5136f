"""The web page, the API and the feed: a thin layer over the application object."""
