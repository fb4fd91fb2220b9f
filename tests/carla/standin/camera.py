"""A pinhole camera that draws each vehicle's outline on the ground."""

import math
import struct

import numpy as np
from PIL import Image, ImageDraw

GROUND, PAINT = (40, 70, 100), (230, 120, 10)  # red, green, blue; no two channels alike


def render(camera, vehicles):
    """The payload of an image message."""
    width, height, fov = (int(float(camera.attributes[name])) for name in ("image_size_x", "image_size_y", "fov"))
    pitch, heading = math.radians(camera.pitch), camera.heading
    forward = np.array([heading.real * math.cos(pitch), heading.imag * math.cos(pitch), math.sin(pitch)])
    right = np.array([-heading.imag, heading.real, 0])
    axes, focal = np.array([forward, right, np.cross(forward, right)]), width / 2 / math.tan(math.radians(fov / 2))
    image = Image.new("RGBA", (width, height), (*GROUND, 255))
    for vehicle in vehicles:
        corners = np.array([1, 1, -1, -1]) * vehicle.extent[0] + np.array([1j, -1j, -1j, 1j]) * vehicle.extent[1]
        ground = vehicle.place + corners * vehicle.heading - camera.place
        depth, across, up = axes @ [ground.real, ground.imag, np.full(4, -camera.z)]
        if (depth > 0).all():
            outline = np.transpose([width / 2 + focal * across / depth, height / 2 - focal * up / depth])
            ImageDraw.Draw(image).polygon(outline.ravel().tolist(), (*PAINT, 255))
    return struct.pack("<IIf", width, height, fov) + image.tobytes("raw", "BGRA")
