"""Each feature timed through the API, the command line and the console."""
