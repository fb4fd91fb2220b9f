"""Times, counts and lists as messages give them."""


def clock(seconds: int) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return "{:02}:{:02}".format(*divmod(minutes, 60)) + (f":{rest:02}" if rest else "")


def duration(seconds: int) -> str:
    return f"{seconds} s" if seconds % 60 else f"{seconds // 60} min"


def some(names: list[str], limit: int = 6) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
