"""Draws one moment of a junction with pygame."""
