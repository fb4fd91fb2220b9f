"""Recorded episodes side by side: in a window, or written to a file."""
