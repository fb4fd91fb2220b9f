"""One simulation in libsumo, in plain Python values.

libsumo allows one simulation a process, so for every further env a `Remote` runs this file. It imports nothing from
Crosslight, and so starts quickly.
"""

import contextlib

with contextlib.redirect_stdout(None):  # it warns of any other pyarrow than the one behind its unused Parquet output
    import libsumo

ARRIVED = 3  # libsumo's reason for removing a vehicle

Newcomer = tuple[int, str, int, float, float, tuple[float, ...]]  # id, route, lane, trip length, speed factor, driver
Row = tuple[int, float, float, float]  # id, position, speed, desired speed


class Session:
    def start(self, arguments: list[str], signal_id: str) -> None:
        self.stop()
        libsumo.start(["sumo", *arguments])
        self._signal, self._lights = signal_id, ""
        self._types: dict[tuple[float, ...], str] = {}
        self._ends: dict[str, float] = {}

    def _type(self, driver: tuple[float, ...]) -> str:
        if driver not in self._types:
            name, types = f"kind{len(self._types)}", libsumo.vehicletype
            types.copy("base", name)
            setters = types.setAccel, types.setDecel, types.setLength, types.setMinGap, types.setTau
            others = types.setImperfection, types.setMaxSpeed, types.setEmergencyDecel
            for setter, value in zip((*setters, *others), driver, strict=True):
                setter(name, value)
            types.setApparentDecel(name, driver[1])
            self._types[driver] = name
        return self._types[driver]

    def step(self, lights: str | None, newcomers: list[Newcomer]) -> tuple[list[Row], list[int], int]:
        """Returns the vehicles on the road, those that ended their trip, and the stage of SUMO's own program."""
        vehicles = libsumo.vehicle
        if lights is not None and lights != self._lights:
            libsumo.trafficlight.setRedYellowGreenState(self._signal, lights)
            self._lights = lights
        for number, route, lane, end, factor, driver in newcomers:
            vehicles.add(name := str(number), route, self._type(driver), "now", str(lane), "0", "max")
            vehicles.setSpeedFactor(name, factor)
            self._ends[name] = end
        libsumo.simulationStep()
        rows, left = [], []
        distance, speed, allowed = vehicles.getDistance, vehicles.getSpeed, vehicles.getAllowedSpeed
        for name in vehicles.getIDList():
            position = distance(name)
            rows.append((int(name), position, speed(name), allowed(name)))
            if position > self._ends[name]:
                vehicles.remove(name, ARRIVED)
                del self._ends[name]
                left.append(int(name))
        return rows, left, -1 if lights is not None else libsumo.trafficlight.getPhase(self._signal)

    def stop(self) -> None:
        if libsumo.simulation.isLoaded():
            libsumo.close()
