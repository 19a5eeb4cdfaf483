"""One reader for each kind of log. None holds more of a file than it must."""
