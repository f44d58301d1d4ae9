import pytest


@pytest.fixture
def dashboard(launch, publisher):
    """Start the dashboard, and return it with its link once it is ready for messages."""

    def start(port=0, *options):
        process = launch("dashboard", "--port", port, *options)
        link = process.stdout.readline().strip()
        assert link, process.stderr.read()
        publisher.wait_for_subscriber()
        return process, link

    return start
