"""CARLA as a backend. It needs the extra `carla`, and a server.

Only `backend`, `check` and `options` are imported by the user's process. The rest runs beside CARLA's
client in a process of its own, because that client aborts or crashes on faults that Python cannot catch.
"""
