import time


def until(condition, seconds=60):
    """Wait for another process or thread to make the condition true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value
