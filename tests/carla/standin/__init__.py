"""A stand-in for CARLA 0.9.16's server, for its real client and Traffic Manager to talk to on loopback.

It has the wire protocol, lights with trigger boxes, a bicycle model and flat-shaded cameras. It shows that the
adapter's calls and driving logic work. It shows nothing about Unreal's physics, rendering or light generation.
"""
